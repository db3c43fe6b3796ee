#include <kopix/registration.hpp>

#include <algorithm>
#include <array>
#include <numbers>
#include <tuple>

#include <kopix/copy.hpp>
#include <kopix/fft.hpp>
#include <kopix/filter.hpp>
#include <kopix/histogram.hpp>
#include <kopix/spectrum.hpp>
#include <kopix/statistics.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/window.hpp"
#include "ops/registration/registration_features.hpp"
#include "ops/registration/registration_filters.hpp"
#include "ops/registration/registration_peaks.hpp"
#include "ops/registration/registration_stages.hpp"
#include "ops/registration/registration_stars.hpp"
#include "ops/registration/registration_tuning.hpp"

// Each frame's features are correlated with the reference's, which gives a peak at the shift between them.
// Both are first multiplied by a Hann window. A window that stays in place biases the peak towards a shift of
// 0, so each further round moves the frame's window by the shift found so far.

namespace kopix {
namespace detail {

/// Multiplies the features by a Hann window, and pads them with zeros. NaN becomes 0 too.
template <class Tuning>
struct HannWindow {
  static constexpr SliverTuning tuning = Tuning::hann_window;
  static constexpr int rows = tuning.length;

  Indexed<const float> features;
  Shape shape;
  /// Null in the first round.
  const Shift* shifts;

  /// The window's value at the centre of a pixel, or 0 outside the frame.
  KOPIX_INLINE static float weight(std::int64_t index, double shift, std::int64_t length) {
    const float part =
        (static_cast<float>(index) + static_cast<float>(shift + 0.5)) / static_cast<float>(length);
    const float root = Kokkos::sin(std::numbers::pi_v<float> * part);
    return index < length && part > 0 && part < 1 ? root * root : 0;
  }

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    const Shift shift = shifts == nullptr ? Shift{} : shifts[at[frame_axis]];
    const float along = weight(at[col_axis], shift.col, shape.cols);
    Block<float, 1, rows> results;
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) {
      results[i][0] = features[{at[frame_axis], smaller(at[row_axis] + i, shape.rows - 1),
                                smaller(at[col_axis], shape.cols - 1), 0}];
    }
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) {
      const float value = Kokkos::isnan(results[i][0]) ? 0 : results[i][0];
      results[i][0] = value * along * weight(at[row_axis] + i, shift.row, shape.rows);
    }
    sliver.store<Exactly<float>>(results);
  }
};

namespace {

constexpr std::string_view registration_plan = "RegistrationPlan";
constexpr std::string_view find_name = "find_shifts";

Shape stack_shape(const Shape& reference, std::int64_t frames_at_once) {
  check_shape(registration_plan, reference);
  if (reference.frames != 1 || reference.empty()) {
    fail(registration_plan, "the reference is ", reference, ", but must be one frame with pixels");
  }
  if (frames_at_once < 1)
    fail(registration_plan, "frames_at_once is ", frames_at_once, ", but must be at least 1");
  return {frames_at_once, reference.rows, reference.cols, reference.channels};
}

/// The size of the transforms. The Hann window falls to 0 at the edges, so padding with zeros changes little.
/// The width is made even, because a real row of even length needs a complex transform of only half that
/// length.
Shape padded(const Shape& stack, std::int64_t frames) {
  return {frames, next_fast_size(stack.rows), stack.cols == 1 ? 1 : 2 * next_fast_size((stack.cols + 1) / 2)};
}

std::int64_t tiles_in(const Shape& work) {
  return divide_up(work.rows, SearchTiles::tile_rows) * divide_up(work.cols, SearchTiles::tile_cols);
}

}  // namespace

const RegistrationOptions& checked(const RegistrationOptions& options) {
  if (options.rounds < 1 || options.rounds > max_registration_rounds)
    fail(registration_plan, "rounds is ", options.rounds, ", but must be 1 to ", max_registration_rounds);
  if (std::isnan(options.min_quality) || options.min_quality < 0 || options.min_quality > 1)
    fail(registration_plan, "min_quality is ", options.min_quality, ", but must be 0 to 1");
  return options;
}

void check_like_reference(std::string_view operation, const Shape& stack, const Shape& reference) {
  if (stack != Shape{stack.frames, reference.rows, reference.cols, reference.channels}) {
    fail(operation, "the stack is ", stack, ", but the reference is ",
         Shape{1, reference.rows, reference.cols, reference.channels},
         " (frames x rows x columns x channels)");
  }
}

void check_room(std::string_view operation, std::string_view name, std::int64_t room, const Shape& stack) {
  if (room != stack.frames)
    fail(operation, "the stack has ", stack.frames, " frames, but the ", name, "' View has room for ", room);
}

template <class Exec>
class Registration {
 public:
  Registration(const Exec& exec, const Region& reference, std::int64_t frames_at_once,
               const RegistrationOptions& options)
      : m_options(checked(options)),
        m_shape(stack_shape(reference.shape(), frames_at_once)),
        m_fft(exec, padded(m_shape, m_shape.frames), ElementType::f32),
        m_work("kopix::RegistrationPlan::frames", m_fft.signal_shape()),
        m_features("kopix::RegistrationPlan::features", m_work.shape()),
        m_reference("kopix::RegistrationPlan::reference", Shape{1, m_shape.rows, m_shape.cols}),
        m_transfers("kopix::RegistrationPlan::transfers", half_spectrum_shape(padded(m_shape, filters))),
        m_noise_peaks("kopix::RegistrationPlan::noise", padded(m_shape, filters)),
        m_matches(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::RegistrationPlan::matches"),
                  m_shape.frames),
        m_peaks(Kokkos::view_alloc(Kokkos::WithoutInitializing, "kopix::RegistrationPlan::peaks"),
                m_shape.frames * tiles_in(m_work.shape())),
        m_extractor(exec, reference, unpadded(m_features, m_shape.frames), unpadded(m_work, m_shape.frames)) {
    make_filters(exec, reference);
  }

  [[nodiscard]] static std::size_t workspace_bytes(const Shape& stack) {
    const Shape work = padded(stack, stack.frames);
    const auto bytes = [](ElementType type, const Shape& shape) {
      return image_bytes(type, shape, Channels::interleaved);
    };
    return FftPlan<Exec>::workspace_bytes(work, ElementType::f32) + 2 * bytes(ElementType::f32, work) +
           bytes(ElementType::f32, {1, stack.rows, stack.cols}) +
           bytes(ElementType::c64, half_spectrum_shape(padded(stack, filters))) +
           bytes(ElementType::f32, padded(stack, filters)) +
           stack.frames * (sizeof(Match) + tiles_in(work) * sizeof(TwoPeaks)) +
           FeatureExtractor<Exec>::workspace_bytes(stack);
  }

  [[nodiscard]] const Shape& shape() const { return m_shape; }

  [[nodiscard]] std::int64_t rounds() const { return m_options.rounds; }

  /// `frames` must have no more frames than the plan was made for. Gives their features.
  [[nodiscard]] auto extract(const Exec& exec, const Region& frames) const {
    const std::int64_t count = frames.extents[frame_axis];
    m_extractor.extract(exec, frames, unpadded(m_features, count), unpadded(m_work, count));
    return unpadded(m_features, count);
  }

  void match(const Exec& exec, std::int64_t count, std::int64_t rounds, Shift* shifts, double* qualities,
             int* shared_stars = nullptr) const {
    constexpr int threads = Tuning::peak_threads;
    const std::int64_t tiles = tiles_in(m_work.shape());
    for (std::int64_t round = 0; round < rounds; ++round) {
      const int filter = round == 0 ? 0 : 1;
      const Planes work = planes_of(region_of(windowed(exec, count, round == 0 ? nullptr : shifts)));
      run_fft(exec,
              {FftAction::filter, find_name, work, work, planes_of(region_of(m_transfers.frame(filter)))},
              m_fft);
      const Correlations correlations{
          m_work.data(),        m_noise_peaks.frame(filter).data(), m_work.strides().frame,
          m_work.strides().row, static_cast<int>(m_work.rows()),    static_cast<int>(m_work.cols())};
      launch_items<256, 1>(
          exec, {find_name, "noise"}, count,
          MeasureSharedNoise{correlations, m_is_grain && round > 0 ? shifts : nullptr, m_matches.data()});
      launch_teams<threads, Tuning::search_teams>(
          exec, {find_name, "search"}, count * tiles, threads * sizeof(TwoPeaks),
          SearchTiles{correlations, m_matches.data(),
                      FastDivisor(divide_up(m_work.cols(), SearchTiles::tile_cols)),
                      FastDivisor(divide_up(m_work.rows(), SearchTiles::tile_rows)), m_peaks.data()});
      launch_teams<threads, 1>(exec, {find_name, "peaks"}, count, threads * sizeof(TwoPeaks),
                               FitPeaks{correlations, m_peaks.data(), static_cast<int>(tiles),
                                        m_expected_heights.at(filter), m_reference_roughness, round, rounds,
                                        m_extractor.levels().data(), m_matches.data(), shifts});
    }
    const Region features = region_of(unpadded(m_features, count));
    for_each_position(exec, find_name,
                      features.sliced(row_axis, 0, divide_up(m_shape.rows, CountStars::rows)), {},
                      CountStars{DeviceImage(features), DeviceImage(region_of(m_reference)), m_shape, shifts,
                                 m_matches.data()});
    launch_items<256, 1>(exec, {find_name, "qualities"}, count,
                         JudgeMatch{m_matches.data(), static_cast<double>(m_shape.rows * m_shape.cols),
                                    m_options.min_quality, shifts, qualities, shared_stars});
  }

 private:
  using Memory = typename Exec::memory_space;
  using Frames = ImageView<float, Memory>;
  using Tuning = RegistrationTuning<Exec>;

  /// There is one filter for the first round, and one for all later rounds.
  static constexpr int filters = 2;

  [[nodiscard]] Frames unpadded(const Frames& frames, std::int64_t count) const {
    return frames.frame_range(0, count).roi(0, 0, m_shape.rows, m_shape.cols);
  }

  /// Multiplies the features by a Hann window, which is moved by `shifts` unless that is null.
  Frames windowed(const Exec& exec, std::int64_t count, const Shift* shifts) const {
    const Frames work = m_work.frame_range(0, count);
    run_window(exec, find_name, region_of(work),
               HannWindow<Tuning>{Indexed<const float>(region_of(m_features)), m_shape, shifts});
    return work;
  }

  void make_filters(const Exec& exec, const Region& reference) {
    copy(exec, extract(exec, reference), m_reference);
    m_reference_roughness =
        values_on_host(exec, Kokkos::subview(m_extractor.levels(), std::pair(0, 1)))[0].roughness;
    const double variance = statistics(exec, unpadded(m_features, 1)).total.variance;
    // The reference's spectrum borrows the memory of the second filter, which is therefore written last.
    const auto spectrum = m_transfers.frame(1);
    rfft(exec, windowed(exec, 1, nullptr), spectrum, m_fft);

    const Frames powers = m_features.frame(0).roi(0, 0, spectrum.rows(), spectrum.cols());
    const Frames spare = m_work.frame(0).roi(0, 0, spectrum.rows(), spectrum.cols());
    power_spectrum(exec, spectrum, powers);
    const auto median_of = [&](const Frames& part) {
      return percentiles(exec, part, PercentileOptions{.percents = {50}})[0];
    };
    // Two estimates of the noise follow. In most pictures most frequencies hold only noise, so the median
    // power is one. In nearly all, so do the frequencies that are high along both axes, which gives the
    // other.
    const double median_power = median_of(powers);
    const double weak_power = 20 * median_power;
    const std::int64_t top = 3 * powers.rows() / 10;
    const std::int64_t left = 6 * powers.cols() / 10;
    const double corner_power =
        median_of(powers.roi(top, left, powers.rows() - 2 * top, powers.cols() - left)) / std::numbers::ln2;
    filter(exec, powers, spare, FilterOptions{.vertical = gaussian_taps(2), .border = Border::wrap});
    filter(exec, spare, powers, FilterOptions{.horizontal = gaussian_taps(2), .border = Border::mirror});

    // Fine speckle has a flat spectrum, as noise does. If the whole spectrum is flat, all of it counts as
    // signal.
    const bool is_white = statistics(exec, powers).total.max < 5 * corner_power;
    const double noise_power = is_white ? 0 : corner_power;
    // For white noise the median power is ln 2 = 0.69 times the mean, so it lies below `corner_power`. If it
    // lies above, the power is still falling at high frequencies, so they hold signal.
    m_is_grain = median_power > corner_power;

    const auto tabulate = [&](int filter, FilterPart part,
                              const ImageView<Kokkos::complex<float>, Memory>& result) {
      for_each_position(
          exec, registration_plan, region_of(result), {},
          MatchedFilter{Indexed<const Kokkos::complex<float>>(region_of(spectrum)),
                        Indexed<const float>(region_of(powers)),
                        Indexed<Kokkos::complex<float>>(region_of(result)), part, filter == 0, m_work.rows(),
                        m_work.cols(), m_extractor.high_pass_sigma(), weak_power, noise_power,
                        1e-7 * variance * static_cast<double>(m_work.rows() * m_work.cols())});
    };
    const auto height_of = [&](int filter, FilterPart part, const Frames& correlation) {
      tabulate(filter, part, m_transfers.frame(0));
      irfft(exec, m_transfers.frame(0), correlation, m_fft);
      return statistics(exec, correlation.roi(0, 0, 1, 1)).total.max;
    };
    for (int filter = 0; filter < filters; ++filter) {
      const double noise = height_of(filter, FilterPart::noise, m_noise_peaks.frame(filter));
      m_expected_heights.at(filter) = height_of(filter, FilterPart::self, m_work.frame(0)) - noise;
    }
    for (int filter = 0; filter < filters; ++filter)
      tabulate(filter, FilterPart::transfer, m_transfers.frame(filter));
    exec.fence("kopix::RegistrationPlan::reference");
  }

  RegistrationOptions m_options;
  Shape m_shape;
  FftPlan<Exec> m_fft;
  Image<float, Memory> m_work;
  Image<float, Memory> m_features;
  Image<float, Memory> m_reference;
  Image<Kokkos::complex<float>, Memory> m_transfers;
  Image<float, Memory> m_noise_peaks;
  Kokkos::View<Match*, Memory> m_matches;
  Kokkos::View<TwoPeaks*, Memory> m_peaks;
  FeatureExtractor<Exec> m_extractor;
  std::array<double, filters> m_expected_heights{};
  double m_reference_roughness = 1;
  /// Whether the picture's own detail reaches the highest frequencies. If so, what a barely shifted frame has
  /// in common with the reference there is signal, and must not be subtracted as noise.
  bool m_is_grain = false;
};

template <class Exec>
void run_find_shifts(const Exec& exec, const Region& stack, std::span<Shift> shifts,
                     std::optional<std::span<double>> qualities, const RegistrationPlan<Exec>& plan) {
  const Shape shape = stack.shape();
  const Registration<Exec>& registration = *plan.m_registration;
  const Shape& planned = registration.shape();
  check_like_reference(find_name, shape, planned);
  check_room(find_name, "shifts", std::ssize(shifts), shape);
  if (qualities) check_room(find_name, "qualities", std::ssize(*qualities), shape);
  for (std::int64_t first = 0; first < shape.frames; first += planned.frames) {
    const std::int64_t count = std::min(planned.frames, shape.frames - first);
    std::ignore = registration.extract(exec, stack.sliced(frame_axis, first, count));
    registration.match(exec, count, registration.rounds(), shifts.data() + first,
                       qualities ? qualities->data() + first : nullptr);
  }
}

template <class Exec>
ImageView<float, typename Exec::memory_space> extract_features(const Exec& exec,
                                                               const Registration<Exec>& registration,
                                                               const Region& frame) {
  return registration.extract(exec, frame);
}

template <class Exec>
void match_features(const Exec& exec, const Registration<Exec>& registration, std::int64_t rounds,
                    Shift* shift, double* quality, int* shared_stars) {
  registration.match(exec, 1, rounds, shift, quality, shared_stars);
}

}  // namespace detail

template <class Exec>
RegistrationPlan<Exec>::RegistrationPlan(const Exec& exec, std::int64_t frames_at_once,
                                         const detail::Region& reference, const RegistrationOptions& options)
    : m_registration(
          std::make_shared<const detail::Registration<Exec>>(exec, reference, frames_at_once, options)) {}

template <class Exec>
std::size_t RegistrationPlan<Exec>::workspace_bytes(const Shape& reference_shape,
                                                    std::int64_t frames_at_once) {
  return detail::Registration<Exec>::workspace_bytes(detail::stack_shape(
      {1, reference_shape.rows, reference_shape.cols, reference_shape.channels}, frames_at_once));
}

template <class Exec>
std::size_t RegistrationPlan<Exec>::workspace_bytes() const {
  return detail::Registration<Exec>::workspace_bytes(m_registration->shape());
}

#define KOPIX_INSTANTIATE(Exec)                                                                              \
  template class RegistrationPlan<Exec>;                                                                     \
  template ImageView<float, Exec::memory_space> detail::extract_features(                                    \
      const Exec&, const detail::Registration<Exec>&, const detail::Region&);                                \
  template void detail::match_features(const Exec&, const detail::Registration<Exec>&, std::int64_t, Shift*, \
                                       double*, int*);                                                       \
  template void detail::run_find_shifts(const Exec&, const detail::Region&, std::span<Shift>,                \
                                        std::optional<std::span<double>>, const RegistrationPlan<Exec>&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
