#include <kopix/fft_options.hpp>

#include <kopix/error.hpp>
#include <kopix/planner/fft_sizes.hpp>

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

}  // namespace kopix
