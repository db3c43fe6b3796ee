#include <kopix/window_options.hpp>

#include <cmath>

#include <kopix/error.hpp>

namespace kopix {

Shape binned_shape(const Shape& source, const BinOptions& options) {
  const std::int64_t vertical = options.vertical.value_or(options.factor);
  const std::int64_t horizontal = options.horizontal.value_or(options.factor);
  for (const std::int64_t factor : {vertical, horizontal}) {
    if (factor < 1) detail::fail("bin", "a factor is ", factor, ", but must be at least 1");
  }
  return {source.frames, source.rows / vertical, source.cols / horizontal, source.channels};
}

namespace detail {

void check_median_size(std::string_view operation, std::int64_t size) {
  if (size < 1 || size > max_median_size || size % 2 == 0) {
    fail(operation, "size is ", size, ", but must be odd, so that the window has a centre, and 1 to ",
         max_median_size);
  }
}

void check_threshold(double threshold) {
  if (std::isnan(threshold) || threshold < 0)
    fail("despeckle", "threshold is ", threshold, ", but must be 0 or more");
}

}  // namespace detail
}  // namespace kopix
