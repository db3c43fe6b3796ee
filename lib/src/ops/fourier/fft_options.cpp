#include <kopix/options/fft.hpp>

#include <kopix/error.hpp>

#include "engine/fft/plan/fft_sizes.hpp"

namespace kopix {

Shape half_spectrum_shape(const Shape& signal_shape, FftAxes axes) {
  Shape shape = signal_shape;
  std::int64_t& length = axes == FftAxes::vertical ? shape.rows : shape.cols;
  if (length > 0) length = length / 2 + 1;
  return shape;
}

std::int64_t next_fast_size(std::int64_t size) {
  if (size < 0 || size > std::int64_t{1} << 40) {
    detail::fail("next_fast_size", "the size is ", size, ", but must be from 0 to 2^40");
  }
  return size == 0 ? 0 : detail::next_smooth(size);
}

void validate(const BandpassOptions& options) {
  // Smaller edges would vanish when they are squared.
  const auto is_frequency = [](double edge) { return edge >= 1e-100 && edge <= 1e100; };
  if (options.low != 0 && !is_frequency(options.low)) {
    detail::fail("bandpass", "low is ", options.low,
                 ", but must be 0 or a positive number of cycles per pixel");
  }
  if (options.high && (!is_frequency(*options.high) || *options.high <= options.low)) {
    detail::fail("bandpass", "high is ", *options.high, ", but must be finite and above low, which is ",
                 options.low);
  }
  // The corner of a spectrum lies at sqrt(0.5) cycles per pixel, which users round up to this.
  constexpr double fastest = 0.71;
  if (const double edge = options.high.value_or(options.low); edge > fastest) {
    detail::fail("bandpass", options.high ? "high" : "low", " is ", edge,
                 " cycles per pixel, but no image has more than 0.5 along an axis, or ", fastest,
                 " along a diagonal; for features N pixels apart, give 1 / N");
  }
  if (options.order < 1) detail::fail("bandpass", "order is ", options.order, ", but must be at least 1");
}

}  // namespace kopix
