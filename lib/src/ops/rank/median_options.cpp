#include <kopix/options/median.hpp>

#include <cmath>

#include <kopix/error.hpp>

namespace kopix {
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

void validate(const MedianOptions& options) {
  detail::check_median_size("median", options.size);
}

void validate(const DespeckleOptions& options) {
  detail::check_median_size("despeckle", options.size);
  detail::check_threshold(options.threshold);
}

}  // namespace kopix
