#pragma once

#include <cstdint>

#include <kopix/detail/kernel/border.hpp>

namespace kopix::detail {

/// Stands in for a BorderMap where the caller has already applied it, once for many loads.
struct AlreadyMapped {
  template <class T, class LoadAt>
  [[nodiscard]] KOPIX_INLINE T load(std::int64_t mapped, T constant, const LoadAt& load_at) const {
    return mapped == BorderMap::outside ? constant : load_at(mapped);
  }
};

/// Returns `load_at(r, c)` for the pixel that stands for (row, col), or `constant` if there is none. Each of
/// `rows` and `cols` is a BorderMap or AlreadyMapped.
template <class Rows, class Cols, class T, class LoadAt>
KOPIX_INLINE T load_through_border(const Rows& rows, const Cols& cols, std::int64_t row, std::int64_t col,
                                   T constant, const LoadAt& load_at) {
  return rows.load(row, constant, [&](std::int64_t from_row) KOPIX_INLINE_LAMBDA {
    return cols.load(col, constant,
                     [&](std::int64_t from_col) KOPIX_INLINE_LAMBDA { return load_at(from_row, from_col); });
  });
}

/// Loads pixels round (row, col) with Border::nearest, from a frame whose columns have a stride of 1 and
/// whose extents fit an int. Unlike load_through_border it has no branches, which suits many scattered loads.
template <class T>
struct ClampedWindow {
  const T* frame;
  std::int64_t row_stride;
  int rows;
  int cols;
  int row;
  int col;

  KOPIX_INLINE T operator()(int down, int along) const {
    return frame[smaller(larger(row + down, 0), rows - 1) * row_stride +
                 smaller(larger(col + along, 0), cols - 1)];
  }
};

}  // namespace kopix::detail
