#include <kopix/options/median.hpp>

#include <algorithm>
#include <cmath>

#include <kopix/detail/special_values.hpp>
#include <kopix/error.hpp>

namespace kopix {
namespace detail {

WindowSize checked_window(std::string_view operation, const MedianOptions& options) {
  const auto side = [&](std::string_view name, const std::optional<std::int64_t>& given) {
    const std::int64_t size = given.value_or(options.size);
    if (size < 1 || size > max_median_size || size % 2 == 0) {
      fail(operation, given ? name : "size", " is ", size,
           ", but must be odd, so that the window has a centre, and 1 to ", max_median_size);
    }
    return size;
  };
  const WindowSize window{side("the vertical size", options.vertical),
                          side("the horizontal size", options.horizontal)};
  const std::int64_t pixels = side("the depth", options.depth) * window.row * window.col;
  if (std::min({options.depth, window.row, window.col}) > 1 && pixels > max_median_volume)
    fail(operation, "the window has ", pixels,
         " pixels, but a window across frames, rows and columns may have at most ", max_median_volume);
  return window;
}

MedianOptions median_options_of(const DespeckleOptions& options) {
  return {options.size,       options.border,   options.border_value, options.origin,
          options.horizontal, options.vertical, options.depth};
}

Tolerance tolerance_of(const DespeckleOptions& options) {
  const double threshold = options.threshold;
  if (std::isnan(threshold) || threshold < 0)
    fail("despeckle", "threshold is ", threshold, ", but must be 0 or more");
  return {options.only == Specks::dark ? infinity : threshold,
          options.only == Specks::bright ? infinity : threshold};
}

}  // namespace detail

void validate(const MedianOptions& options) {
  detail::checked_window("median", options);
}

void validate(const DespeckleOptions& options) {
  detail::checked_window("despeckle", detail::median_options_of(options));
  detail::tolerance_of(options);
}

}  // namespace kopix
