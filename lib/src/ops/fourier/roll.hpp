#pragma once

#include <cstdint>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

struct Roll {
  /// The source's pixel that becomes the destination's first.
  std::int64_t row;
  std::int64_t col;
};

/// A cyclic shift moves up to four rectangular blocks. This calls move(block_of, destination_block) for each,
/// where block_of(region) cuts the block out of any region of the source's shape. What lies before the origin
/// goes to the destination's far end.
template <class Move>
void for_each_rolled_block(const Shape& source, const Region& destination, const Roll& origin,
                           const Move& move) {
  for (const bool above : {false, true}) {
    for (const bool left : {false, true}) {
      const std::int64_t rows = above ? origin.row : source.rows - origin.row;
      const std::int64_t cols = left ? origin.col : source.cols - origin.col;
      if (rows == 0 || cols == 0) continue;
      const auto block = [&](const Region& region, std::int64_t row, std::int64_t col) {
        return region.sliced(row_axis, row, rows).sliced(col_axis, col, cols);
      };
      move([&](const Region& region) { return block(region, above ? 0 : origin.row, left ? 0 : origin.col); },
           block(destination, above ? destination.extents[row_axis] - rows : 0,
                 left ? destination.extents[col_axis] - cols : 0));
    }
  }
}

}  // namespace kopix::detail
