#pragma once

#include <cstdint>
#include <optional>

#include <kopix/options/border.hpp>
#include <kopix/shape.hpp>

namespace kopix {

/// `horizontal` transforms each row, and `vertical` each column. `volume` adds the frames to `both`.
enum class FftAxes : std::uint8_t { both, horizontal, vertical, volume };

/// Which transform divides by the number of points; with `ortho` both divide by its root. The names are
/// NumPy's.
enum class FftNorm : std::uint8_t { backward, ortho, forward };

struct FftOptions {
  FftAxes axes = FftAxes::both;
  FftNorm norm = FftNorm::backward;
};

struct FftShiftOptions {
  FftAxes axes = FftAxes::both;
};

struct PowerOptions {
  /// Also does fftshift.
  bool centred = false;
  /// Gives ln(1 + power).
  bool log = false;
};

struct HannOptions {
  FftAxes axes = FftAxes::both;
  /// Otherwise the window is symmetric, and 0 at both ends, as NumPy's hanning.
  bool periodic = false;
};

/// The gain at f cycles per pixel is 1 / (1 + (low / f)^(2 order)) / (1 + (f / high)^(2 order)).
struct BandpassOptions {
  /// 0 keeps the mean.
  double low = 0.0;
  std::optional<double> high = {};
  std::int64_t order = 2;
};

struct ConvolveOptions {
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

/// The most points along an axis that is transformed.
inline constexpr std::int64_t max_fft_length = std::int64_t{1} << 24;

/// The shape of a real signal's half spectrum: n / 2 + 1 of its n columns, or of its rows for `vertical`.
Shape half_spectrum_shape(const Shape& signal_shape, FftAxes axes = FftAxes::both);

/// The least size from `size` on that has no prime factor above 13. Such sizes transform fastest.
std::int64_t next_fast_size(std::int64_t size);

/// Throws what `bandpass` would for these options, with no need of an image.
void validate(const BandpassOptions& options);

}  // namespace kopix
