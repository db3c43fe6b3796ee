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

/// Stands in for a BorderMap where the border is always Border::nearest and indices fit an int. It costs two
/// instructions and no branch.
struct NearestBorder {
  int length;

  template <class T, class LoadAt>
  [[nodiscard]] KOPIX_INLINE T load(int index, T /*constant*/, const LoadAt& load_at) const {
    return load_at(smaller(larger(index, 0), length - 1));
  }
};

/// Returns `load_at(r, c)` for the pixel that stands for (row, col), or `constant` if there is none. Each of
/// `rows` and `cols` is a BorderMap or one of the two types above.
template <class Rows, class Cols, class Index, class T, class LoadAt>
KOPIX_INLINE T load_through_border(const Rows& rows, const Cols& cols, Index row, Index col, T constant,
                                   const LoadAt& load_at) {
  return rows.load(row, constant, [&](Index from_row) KOPIX_INLINE_LAMBDA {
    return cols.load(col, constant,
                     [&](Index from_col) KOPIX_INLINE_LAMBDA { return load_at(from_row, from_col); });
  });
}

}  // namespace kopix::detail
