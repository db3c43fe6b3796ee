#include "job/row_window.hpp"

#include <algorithm>
#include <cstdlib>

namespace kopix::job {

RowWindow RowWindow::centred(std::int64_t taps, Border border) {
  // An even window gets a row more, which a reflected border may need.
  return {.first = -(taps / 2), .height = taps / 2 * 2 + 1, .wraps = border == Border::wrap};
}

IndexRange RowWindow::rows_for(const IndexRange& result, std::int64_t extent) const {
  const auto top_of = [&](std::int64_t row) {
    const std::int64_t parts = first + row * step;
    return parts / divisor - (parts % divisor < 0 ? 1 : 0);
  };
  const auto [top, lowest] = std::minmax({top_of(result.first), top_of(result.end() - 1)});
  const std::int64_t end = lowest + height;
  if (wraps) return end - top < extent ? IndexRange{top, end - top} : IndexRange{0, extent};
  const std::int64_t start = std::max<std::int64_t>(top, 0);
  return {start, std::min(end, extent) - start};
}

std::int64_t RowWindow::most_for(std::int64_t count, std::int64_t extent) const {
  return std::min(pieces_for((count - 1) * std::abs(step), divisor) + height, extent);
}

std::vector<IndexRange> runs_of(const IndexRange& wrapped, std::int64_t extent) {
  const std::int64_t first = (wrapped.first + extent) % extent;
  if (first + wrapped.count <= extent) return {{first, wrapped.count}};
  return {{first, extent - first}, {0, first + wrapped.count - extent}};
}

}  // namespace kopix::job
