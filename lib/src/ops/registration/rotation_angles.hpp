#pragma once

#include <algorithm>
#include <bit>
#include <numbers>
#include <string_view>

#include <kopix/combine.hpp>
#include <kopix/detail/kernel/by_position.hpp>
#include <kopix/detail/kernel/pack.hpp>
#include <kopix/fft_plan.hpp>
#include <kopix/image.hpp>
#include <kopix/resample.hpp>

// The magnitude of a picture's spectrum turns with the picture, and does not change with a shift. Sampled on
// rings, a turn becomes a shift along each ring, which a correlation finds. It is the same after half a turn.

namespace kopix::detail {

/// Fades a square out towards its inscribed circle, which looks the same at any angle, and pads it with
/// zeros.
struct RoundWindow {
  Indexed<const float> square;
  Indexed<float> padded;
  int side;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const auto from_centre = [&](int axis) {
      return static_cast<float>(2 * at[axis] + 1 - side) / static_cast<float>(side);
    };
    const float to_rim = 1 - Kokkos::hypot(from_centre(row_axis), from_centre(col_axis));
    const float root = Kokkos::sin(std::numbers::pi_v<float> * Kokkos::clamp(to_rim, 0.0F, 0.5F));
    const float value = to_rim > 0 ? square[at] : 0;
    padded[at] = Kokkos::isnan(value) ? 0 : value * root * root;
  }
};

/// Each row is a ring, and goes through half a turn.
struct Rings {
  /// The lowest frequencies hold little but the window. These count frequencies of the padded square.
  static constexpr int first_radius = 8;
  static constexpr int spacing = 2;

  Indexed<float> samples;
  int count;
  int angles;

  /// The frequency of a sample, as a row and a column.
  [[nodiscard]] KOPIX_INLINE Pack<float, 2> frequency(const Indices& at) const {
    const auto radius = static_cast<float>(first_radius + spacing * at[row_axis]);
    const float angle =
        std::numbers::pi_v<float> * static_cast<float>(at[col_axis]) / static_cast<float>(angles);
    return {{-radius * Kokkos::cos(angle), radius * Kokkos::fabs(Kokkos::sin(angle))}};
  }
};

struct SampleRings {
  Indexed<const Kokkos::complex<float>> spectrum;
  std::int64_t spectrum_rows;
  Rings rings;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const Pack<float, 2> place = rings.frequency(at);
    const float top = Kokkos::floor(place[0]);
    const float left = Kokkos::floor(place[1]);
    float sum = 0;
    for (int down = 0; down < 2; ++down) {
      for (int along = 0; along < 2; ++along) {
        const std::int64_t row = (static_cast<std::int64_t>(top) + down + spectrum_rows) % spectrum_rows;
        const float weight = (down == 1 ? place[0] - top : 1 + top - place[0]) *
                             (along == 1 ? place[1] - left : 1 + left - place[1]);
        sum += weight * Kokkos::abs(spectrum[{0, row, static_cast<std::int64_t>(left) + along, 0}]);
      }
    }
    rings.samples[at] = sum;
  }
};

/// Makes each sample relative to its ring, and weighs the ring by how far it rises above the last, which
/// holds mostly noise. The detector's rows and columns show on the spectrum's axes, so those are left out.
struct WeighRings {
  Rings rings;
  Indexed<const float> means;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const float mean = means[{0, at[row_axis], 0, 0}];
    const float noise = means[{0, rings.count - 1, 0, 0}] / mean;
    const Pack<float, 2> place = rings.frequency(at);
    const bool counts = mean > 0 && smaller(Kokkos::fabs(place[0]), place[1]) > 2;
    rings.samples[at] =
        counts ? (smaller(rings.samples[at] / mean, 4.0F) - 1) * larger(1 - noise * noise, 0.1F) : 0;
  }
};

/// Finds the two highest peaks of the correlation, since the higher may be that of a fixed pattern.
struct FindAngles {
  const float* correlation;
  int length;
  double* degrees;

  [[nodiscard]] KOPIX_INLINE double at(int index) const { return correlation[index & (length - 1)]; }

  KOPIX_INLINE void operator()(int /*only*/) const {
    int best[2] = {-1, -1};
    for (int index = 0; index < length; ++index) {
      if (at(index) < at(index - 1) || at(index) <= at(index + 1)) continue;
      if (best[0] < 0 || at(index) > at(best[0])) {
        best[1] = best[0];
        best[0] = index;
      } else if (best[1] < 0 || at(index) > at(best[1])) {
        best[1] = index;
      }
    }
    for (int number = 0; number < 2; ++number) {
      const int peak = best[number];
      const double fraction =
          (at(peak + 1) - at(peak - 1)) / (2 * (2 * at(peak) - at(peak + 1) - at(peak - 1)));
      // The reference was reversed, which puts a turn of 0 at the last index.
      const double angle = (peak + 1 + fraction) * 180 / length;
      degrees[number] = peak < 0 ? 0 : angle - (angle > 90 ? 180 : 0);
    }
  }
};

template <class Exec>
class AngleFinder {
  using Memory = typename Exec::memory_space;
  using Frame = ImageView<float, Memory>;
  using Complex = Kokkos::complex<float>;

  struct Sizes {
    /// The frames' central square is binned to at most this side, which gives angles to some hundredths of a
    /// degree.
    static constexpr std::int64_t longest_side = 768;

    std::int64_t factor;
    Shape square;
    /// Twice as wide, so that its spectrum can be interpolated.
    Shape padded;
    Shape rings;

    explicit Sizes(const Shape& frame) : factor(divide_up(std::min(frame.rows, frame.cols), longest_side)) {
      const std::int64_t side = std::min(frame.rows, frame.cols) / factor;
      const std::int64_t wide = 2 * next_fast_size(side);
      const std::int64_t radius = 2 * wide / 5;
      square = {1, side, side};
      padded = {1, wide, wide};
      rings = {1, (radius - Rings::first_radius) / Rings::spacing,
               static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(3 * radius)))};
    }
  };

 public:
  static std::size_t workspace_bytes(const Shape& frame) {
    const Sizes sizes(frame);
    const auto of_reals = [](const Shape& shape) { return image_bytes(ElementType::f32, shape); };
    const auto of_transform = [&](const Shape& shape, const FftOptions& options) {
      return of_reals(shape) + FftPlan<Exec>::workspace_bytes(shape, ElementType::f32, options) +
             image_bytes(ElementType::c64, half_spectrum_shape(shape));
    };
    return of_reals(sizes.square) + of_transform(sizes.padded, {}) + of_transform(sizes.rings, along_rings) +
           of_reals({1, sizes.rings.rows, 1}) + of_reals({1, 1, sizes.rings.cols});
  }

  AngleFinder(const Exec& exec, std::string_view operation, const Frame& reference)
      : m_operation(operation),
        m_sizes(reference.shape()),
        m_fft(exec, m_sizes.padded, ElementType::f32),
        m_ring_fft(exec, m_sizes.rings, ElementType::f32, along_rings),
        m_square(label, m_sizes.square),
        m_padded(label, m_sizes.padded),
        m_rings(label, m_sizes.rings),
        m_means(label, Shape{1, m_sizes.rings.rows, 1}),
        m_correlation(label, Shape{1, 1, m_sizes.rings.cols}),
        m_spectrum(label, m_fft.spectrum_shape()),
        m_transfer(label, m_ring_fft.spectrum_shape()) {
    sample(exec, reference);
    transform(exec, m_rings.flipped_horizontally(), m_transfer, m_ring_fft);
  }

  /// Stores the two likeliest angles, from -90 to 90 degrees.
  void find(const Exec& exec, const Frame& features, double* degrees) const {
    sample(exec, features);
    const Planes rings = planes_of(region_of(m_rings));
    run_fft(exec, FftCall{FftAction::filter, m_operation, rings, rings, planes_of(region_of(m_transfer))},
            m_ring_fft);
    run_combine(exec, m_operation, row_axis, region_of(m_rings), region_of(m_correlation),
                CombineOptions{Combination::sum});
    launch_items<32, 1>(exec, {m_operation, "angles"}, 1,
                        FindAngles{m_correlation.data(), static_cast<int>(m_rings.cols()), degrees});
  }

 private:
  static constexpr FftOptions along_rings{FftAxes::horizontal};
  static constexpr const char* label = "kopix::RotationPlan::rings";

  void transform(const Exec& exec, const Frame& signal, const ImageView<Complex, Memory>& spectrum,
                 const FftPlan<Exec>& plan) const {
    run_fft(
        exec,
        FftCall{FftAction::rfft, m_operation, planes_of(region_of(signal)), planes_of(region_of(spectrum))},
        plan);
  }

  void sample(const Exec& exec, const Frame& features) const {
    const std::int64_t covered = m_sizes.factor * m_square.rows();
    bin(exec,
        features.roi((features.rows() - covered) / 2, (features.cols() - covered) / 2, covered, covered),
        m_square, BinOptions{m_sizes.factor});
    for_each_position(exec, m_operation, region_of(m_padded), {},
                      RoundWindow{Indexed<const float>(region_of(m_square)),
                                  Indexed<float>(region_of(m_padded)), static_cast<int>(m_square.rows())});
    transform(exec, m_padded, m_spectrum, m_fft);
    const Region samples = region_of(m_rings);
    const Rings rings{Indexed<float>(samples), static_cast<int>(m_rings.rows()),
                      static_cast<int>(m_rings.cols())};
    for_each_position(exec, m_operation, samples, {},
                      SampleRings{Indexed<const Complex>(region_of(m_spectrum)), m_spectrum.rows(), rings});
    run_combine(exec, m_operation, col_axis, samples, region_of(m_means), CombineOptions{});
    for_each_position(exec, m_operation, samples, {},
                      WeighRings{rings, Indexed<const float>(region_of(m_means))});
  }

  std::string_view m_operation;
  Sizes m_sizes;
  FftPlan<Exec> m_fft;
  FftPlan<Exec> m_ring_fft;
  Image<float, Memory> m_square;
  Image<float, Memory> m_padded;
  Image<float, Memory> m_rings;
  Image<float, Memory> m_means;
  Image<float, Memory> m_correlation;
  Image<Complex, Memory> m_spectrum;
  Image<Complex, Memory> m_transfer;
};

}  // namespace kopix::detail
