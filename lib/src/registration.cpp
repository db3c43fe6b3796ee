#include <kopix/registration.hpp>

#include <algorithm>
#include <numbers>

#include <kopix/engine/strips.hpp>
#include <kopix/histogram.hpp>
#include <kopix/spectrum.hpp>

#include "dispatch.hpp"

// A frame is filtered with the reference's phases, which leaves a peak where the two match. A window that
// stands still pulls that peak towards 0, so each further round moves the window by the shift found so far.

namespace kopix {
namespace detail {

template <int Rows>
struct Windowing {
  static constexpr int rows = Rows;
  static constexpr int blocks = 4;

  Located source;
  Located destination;
  Shape shape;
  const Statistics* levels;
  /// Null in the first round.
  const Shift* shifts;

  /// Hann's, at pixel centres, and 0 past the frame.
  KOPIX_INLINE static float weight(std::int64_t index, double shift, std::int64_t length) {
    const float part =
        (static_cast<float>(index) + static_cast<float>(shift + 0.5)) / static_cast<float>(length);
    const float root = Kokkos::sin(std::numbers::pi_v<float> * part);
    return index < length && part > 0 && part < 1 ? root * root : 0;
  }

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    const Statistics& level = levels[at[frame_axis]];
    const Shift shift = shifts == nullptr ? Shift{} : shifts[at[frame_axis]];
    const double scale =
        level.variance > 0 ? weight(at[col_axis], shift.col, shape.cols) / Kokkos::sqrt(level.variance) : 0;
    const std::int64_t column = source.plane(at) + smaller(at[col_axis], shape.cols - 1) * source.col;
    double sums[Rows] = {};
    KOPIX_NO_UNROLL
    for (std::int64_t channel = 0; channel < shape.channels; ++channel) {
      const auto values =
          AnyTypeAs<double>::gather<1, Rows>(source.operand, [&](int i, int) KOPIX_INLINE_LAMBDA {
            return column + channel * source.channel + smaller(at[row_axis] + i, shape.rows - 1) * source.row;
          });
      KOPIX_UNROLL
      for (int i = 0; i < Rows; ++i)
        sums[i] += Kokkos::isfinite(values[i][0]) ? values[i][0] - level.mean : 0;
    }
    Block<float, 1, Rows> results;
    KOPIX_UNROLL
    for (int i = 0; i < Rows; ++i) {
      results[i][0] = static_cast<float>(sums[i] * scale) * weight(at[row_axis] + i, shift.row, shape.rows);
    }
    store_strip<Exactly<float>>(destination, destination.offset(at), count, results);
  }
};

/// Turns the reference's spectrum into two filters with its conjugate phases. The first round's nearly
/// whitens, so that no broad background outweighs the detail; the later rounds' favours what is strong, and
/// is more precise.
struct PhaseFilters {
  /// The first frame holds the spectrum.
  Indexed<Kokkos::complex<float>> filters;
  std::int64_t rows;
  std::int64_t cols;
  double noise_power;

  KOPIX_INLINE void operator()(const Indices& at) const {
    constexpr double pi = std::numbers::pi;
    const auto down = static_cast<double>(smaller(at[row_axis], rows - at[row_axis]));
    const auto along = static_cast<double>(at[col_axis]);
    const double vertical = down / static_cast<double>(rows);
    const double horizontal = along / static_cast<double>(cols);
    // This makes the peak a Gaussian of one pixel's width or more, which a fit finds well.
    const double smoothing = Kokkos::exp(-2 * pi * pi * (vertical * vertical + horizontal * horizontal));
    // The window itself fills the first few cycles per frame.
    const auto past = [&](double cycles) {
      return 1 / (1 + cycles * cycles / (down * down + along * along));
    };
    const Kokkos::complex<double> point = filters[at];
    const double power = point.real() * point.real() + point.imag() * point.imag();
    // Frequencies with less power than `floor` fade out.
    const auto filter = [&](double weight, double floor, double whitening) {
      const double gain =
          power > 0 ? weight * smoothing * power / Kokkos::pow(power + floor, 1 + whitening) : 0;
      return Kokkos::complex<float>(static_cast<float>(gain * point.real()),
                                    static_cast<float>(-gain * point.imag()));
    };
    // Whitening would also raise what the window leaks: a millionth of the mean power, or less.
    const double leakage = 1e-7 * static_cast<double>(rows * cols);
    filters[at] = filter(past(8) * past(8), noise_power + leakage, 0.8);
    filters[{1, at[row_axis], at[col_axis], 0}] = filter(past(6), noise_power, 0.5);
  }
};

/// Fits a Gaussian to the nine values round each frame's highest, or a paraboloid if one is not positive.
struct PeakFit {
  Indexed<const float> correlation;
  std::int64_t rows;
  std::int64_t cols;
  const Statistics* peaks;
  Shift* shifts;

  KOPIX_INLINE void operator()(int frame) const {
    const Position& peak = peaks[frame].max_at;
    if (!(peaks[frame].max > peaks[frame].min)) return void(shifts[frame] = {});
    double near[3][3];
    bool positive = true;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        near[i][j] =
            correlation[{frame, (peak.row + rows + i - 1) % rows, (peak.col + cols + j - 1) % cols, 0}];
        positive = positive && near[i][j] > 0;
      }
    }
    for (auto& row : near) {
      for (double& value : row) value = positive ? Kokkos::log(value) : value;
    }
    const double slope_down = (near[2][1] - near[0][1]) / 2;
    const double slope_along = (near[1][2] - near[1][0]) / 2;
    const double bend_down = 2 * near[1][1] - near[2][1] - near[0][1];
    const double bend_along = 2 * near[1][1] - near[1][2] - near[1][0];
    const double twist = (near[0][2] + near[2][0] - near[0][0] - near[2][2]) / 4;
    const double determinant = bend_down * bend_along - twist * twist;
    double down = (slope_down * bend_along - slope_along * twist) / determinant;
    double along = (slope_along * bend_down - slope_down * twist) / determinant;
    // On a ridge, such as a single row gives, each axis is fitted alone.
    if (!(determinant > 0 && Kokkos::fabs(down) <= 1 && Kokkos::fabs(along) <= 1)) {
      down = bend_down > 0 ? slope_down / bend_down : 0;
      along = bend_along > 0 ? slope_along / bend_along : 0;
    }
    shifts[frame] = {undoing(peak.row, down, rows), undoing(peak.col, along, cols)};
  }

  /// In thousandths of a pixel, so that the reference itself gets exactly 0.
  KOPIX_INLINE static double undoing(std::int64_t index, double fraction, std::int64_t length) {
    const std::int64_t whole = index > length / 2 ? index - length : index;
    return 0 - Kokkos::round(1000 * (static_cast<double>(whole) + fraction)) / 1000;
  }
};

namespace {

constexpr std::string_view plan_name = "RegistrationPlan";
constexpr std::string_view find_name = "find_shifts";

Shape stack_shape(const Shape& reference, std::int64_t frames_at_once) {
  check_shape(plan_name, reference);
  if (reference.frames != 1 || reference.empty()) {
    fail(plan_name, "the reference is ", reference, ", but must be one frame with pixels");
  }
  if (frames_at_once < 1) fail(plan_name, "frames_at_once is ", frames_at_once, ", but must be at least 1");
  return {frames_at_once, reference.rows, reference.cols, reference.channels};
}

/// The window ends in zeros, so more of them change little. An even width is transformed at half its length.
Shape padded(const Shape& stack, std::int64_t frames) {
  return {frames, next_fast_size(stack.rows), stack.cols == 1 ? 1 : 2 * next_fast_size((stack.cols + 1) / 2)};
}

std::size_t statistics_bytes(const Shape& stack) {
  return 2 * static_cast<std::size_t>(stack.frames) * sizeof(Statistics);
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t RegistrationPlan<Exec>::workspace_bytes(const Shape& reference_shape,
                                                    std::int64_t frames_at_once) {
  const Shape stack = detail::stack_shape(
      {1, reference_shape.rows, reference_shape.cols, reference_shape.channels}, frames_at_once);
  const Shape work = detail::padded(stack, stack.frames);
  return detail::image_bytes(ElementType::f32, work, Channels::interleaved) +
         detail::image_bytes(ElementType::c64, half_spectrum_shape(detail::padded(stack, 2)),
                             Channels::interleaved) +
         FftPlan<Exec>::workspace_bytes(work, ElementType::f32) +
         StatisticsPlan<Exec>::workspace_bytes(stack) + StatisticsPlan<Exec>::workspace_bytes(work) +
         detail::statistics_bytes(stack);
}

template <class Exec>
RegistrationPlan<Exec>::RegistrationPlan(const Exec& exec, std::int64_t frames_at_once,
                                         const detail::Region& reference, const RegistrationOptions& options)
    : m_rounds(options.rounds),
      m_shape(detail::stack_shape(reference.shape(), frames_at_once)),
      m_work("kopix::RegistrationPlan::frames", detail::padded(m_shape, m_shape.frames)),
      m_transfer("kopix::RegistrationPlan::transfer", half_spectrum_shape(detail::padded(m_shape, 2))),
      m_fft(exec, m_work.shape(), ElementType::f32),
      m_levels(exec, m_shape),
      m_peaks(exec, m_work.shape()),
      m_statistics(detail::allocate_bytes<Memory>("RegistrationPlan", "kopix::RegistrationPlan::statistics",
                                                  detail::statistics_bytes(m_shape))) {
  using namespace detail;
  if (m_rounds < 1 || m_rounds > max_registration_rounds)
    fail(plan_name, "rounds is ", m_rounds, ", but must be 1 to ", max_registration_rounds);
  run_statistics(exec, plan_name, {reference, {}}, statistics_of(0, 1), {}, m_levels, true);
  const Region spectrum = region_of(m_transfer.frame(0));
  run_fft(exec,
          {FftAction::rfft, plan_name, planes_of(windowed(exec, reference, nullptr)), planes_of(spectrum)},
          m_fft);
  // Most frequencies of most pictures hold only noise, so the median measures it.
  constexpr double noise_margin = 20;
  const auto powers = m_work.frame(0).roi(0, 0, m_transfer.rows(), m_transfer.cols());
  power_spectrum(exec, m_transfer.frame(0), powers);
  const double noise = noise_margin * percentiles(exec, powers, {.percents = {50}})[0];
  for_each_position(exec, plan_name, spectrum, {},
                    PhaseFilters{Indexed<Kokkos::complex<float>>(region_of(m_transfer)), m_work.rows(),
                                 m_work.cols(), noise});
  exec.fence("kopix::RegistrationPlan::reference");
}

template <class Exec>
std::span<Statistics> RegistrationPlan<Exec>::statistics_of(int stage, std::int64_t frames) const {
  return {reinterpret_cast<Statistics*>(m_statistics.data()) + stage * m_shape.frames,
          static_cast<std::size_t>(frames)};
}

template <class Exec>
detail::Region RegistrationPlan<Exec>::windowed(const Exec& exec, const detail::Region& frames,
                                                const Shift* shifts) const {
  using namespace detail;
  const Region work = region_of(m_work.frame_range(0, frames.extents[frame_axis]));
  for_each_strip(
      exec, find_name, work,
      Windowing<8>{Located(frames), Located(work), frames.shape(), statistics_of(0, 0).data(), shifts});
  return work;
}

template <class Exec>
void RegistrationPlan<Exec>::run(const Exec& exec, const detail::Region& stack,
                                 std::span<Shift> shifts) const {
  using namespace detail;
  const Shape shape = stack.shape();
  if (shape != Shape{shape.frames, m_shape.rows, m_shape.cols, m_shape.channels}) {
    fail(find_name, "the stack is ", shape, ", but the reference is ",
         Shape{1, m_shape.rows, m_shape.cols, m_shape.channels}, " (frames x rows x columns x channels)");
  }
  if (std::ssize(shifts) != shape.frames) {
    fail(find_name, "the stack has ", shape.frames, " frames, but the shifts' View has room for ",
         shifts.size());
  }
  for (std::int64_t first = 0; first < shape.frames; first += m_shape.frames) {
    const std::int64_t count = std::min(m_shape.frames, shape.frames - first);
    const Region frames = stack.sliced(frame_axis, first, count);
    Shift* const found = shifts.data() + first;
    run_statistics(exec, find_name, {frames, {}}, statistics_of(0, count), {}, m_levels, true);
    for (std::int64_t round = 0; round < m_rounds; ++round) {
      const Region work = windowed(exec, frames, round == 0 ? nullptr : found);
      run_fft(exec,
              {FftAction::filter, find_name, planes_of(work), planes_of(work),
               planes_of(region_of(m_transfer.frame(round == 0 ? 0 : 1)))},
              m_fft);
      run_statistics(exec, find_name, {work, {}}, statistics_of(1, count), {}, m_peaks);
      launch_items<256, 1>(exec, {find_name, "peaks"}, count,
                           PeakFit{Indexed<const float>(work), m_work.rows(), m_work.cols(),
                                   statistics_of(1, count).data(), found});
    }
  }
}

#define KOPIX_INSTANTIATE(Exec) template class RegistrationPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix
