#pragma once

#include <Kokkos_Complex.hpp>
#include <cstdint>
#include <numbers>

#include <kopix/detail/kernel/by_position.hpp>

namespace kopix::detail {

/// What to make of the reference's spectrum.
enum class FilterPart : std::uint8_t {
  /// The transfer function that correlates a frame with the reference.
  transfer,
  /// The spectrum of the reference's correlation with itself.
  self,
  /// The part of that spectrum which comes from the reference's noise.
  noise,
};

/// Weights each frequency of the reference by how much it says about a shift. The first round's filter nearly
/// whitens the spectrum, so that a broad background cannot outweigh the detail. The filter of the later
/// rounds favours the strong frequencies, which makes it more precise.
struct MatchedFilter {
  Indexed<const Kokkos::complex<float>> spectrum;
  /// The mean power of each frequency's neighbours.
  Indexed<const float> smooth_power;
  Indexed<Kokkos::complex<float>> result;
  FilterPart part;
  bool for_first_round;
  std::int64_t rows;
  std::int64_t cols;
  double high_pass_sigma;
  /// Frequencies with less power than this are not whitened.
  double weak_power;
  /// The mean power of white noise.
  double noise_power;
  /// The power that the Hann window leaks to distant frequencies.
  double leaked_power;

  KOPIX_INLINE void operator()(const Indices& at) const {
    constexpr double pi = std::numbers::pi;
    const auto down = static_cast<double>(smaller(at[row_axis], rows - at[row_axis]));
    const auto along = static_cast<double>(at[col_axis]);
    const double vertical = down / static_cast<double>(rows);
    const double horizontal = along / static_cast<double>(cols);
    const auto gaussian = [&](double sigma) {
      return Kokkos::exp(-2 * pi * pi * sigma * sigma * (vertical * vertical + horizontal * horizontal));
    };
    const auto past = [&](double cycles) {
      return 1 / (1 + cycles * cycles / (down * down + along * along));
    };

    // The boost restores most of what the features' high-pass removed, since a picture may have only broad
    // features.
    const double boost = high_pass_sigma > 0 ? 1 / (1 - 0.9 * gaussian(high_pass_sigma)) : 1;
    const double passed = high_pass_sigma > 0 ? 1 - gaussian(high_pass_sigma) : 1;
    const Kokkos::complex<double> point = boost * Kokkos::complex<double>(spectrum[at]);
    const double power = point.real() * point.real() + point.imag() * point.imag();
    if (!(power > 0)) return void(result[at] = 0);
    const double noise_share =
        smaller(1.0, noise_power > 0 ? noise_power * passed * passed / smooth_power[at] : 0);

    // Frequencies that hold only noise keep a little weight, by which the detector's fixed pattern is
    // measured.
    double weight = 0.02 + larger(1 - 1.3 * noise_share, 0.0);
    // This makes the peak a Gaussian of one pixel's width or more, which a fit finds well.
    weight *= gaussian(1);
    // Bad rows, bad columns and banding lie on the spectrum's axes, so those are suppressed. A narrow frame
    // is exempt, because nearly all its frequencies lie near an axis.
    if (smaller(rows, cols) >= 32)
      weight *= 1 - past(4) * past(4) * Kokkos::exp(-Kokkos::pow(smaller(down, along) / 2.5, 4));
    // The lowest few cycles per frame are suppressed, because they come mostly from the Hann window.
    weight *= for_first_round
                  ? past(8) * past(8) * power / Kokkos::pow(power + weak_power + leaked_power, 1.8)
                  : past(6) * power / Kokkos::pow(power + weak_power, 1.5);
    if (part == FilterPart::transfer) {
      result[at] = Kokkos::complex<float>(weight * boost * Kokkos::conj(point));
    } else {
      result[at] = static_cast<float>(weight * power * (part == FilterPart::noise ? noise_share : 1));
    }
  }
};

}  // namespace kopix::detail
