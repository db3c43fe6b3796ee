#pragma once

#include <cstddef>

#include <kopix/detail/kernel/lanes.hpp>
#include <kopix/detail/plan/stencil_plan.hpp>

namespace kopix::detail {

/// Where a ring of slabs lies in scratch.
struct SlabLayout {
  int start;
  int slab_bytes;
  int count;
};

/// A ring buffer of slabs in scratch. A slab is `depth` rows, stored as one 16-byte vector per column, so
/// that both passes of a filter move whole vectors whatever the distance between taps.
template <class Sum>
class SlabRing {
 public:
  static constexpr int depth = vector_bytes / sizeof(Sum);
  using Vector = Pack<Sum, depth>;

  /// Slab 0 is at place `first` of the ring. The width of a slab must be a multiple of eight columns.
  KOPIX_INLINE SlabRing(std::byte* scratch, const SlabLayout& layout, int first)
      : m_scratch(scratch), m_layout(layout), m_first(first) {}

  /// The place of a slab in the ring. `slab` must not exceed the ring's length, so that one subtraction wraps
  /// it.
  [[nodiscard]] KOPIX_INLINE int place_of(int slab) const {
    const int place = m_first + slab;
    return place < m_layout.count ? place : place - m_layout.count;
  }

  [[nodiscard]] KOPIX_INLINE int slab_offset(int slab) const {
    return m_layout.start + place_of(slab) * m_layout.slab_bytes;
  }

  /// `offset` is a slab's offset plus column_pitch per column.
  [[nodiscard]] KOPIX_INLINE Vector& at(int offset) const { return stored_at(aligned(offset)); }

  /// One row's element of that vector.
  [[nodiscard]] KOPIX_INLINE Sum& at(int offset, int row) const {
    return *reinterpret_cast<Sum*>(m_scratch + (aligned(offset) | row * int{sizeof(Sum)}));
  }

  /// Stores `depth` rows of `depth` elements, from a column that is a multiple of `depth`.
  KOPIX_INLINE void put_if(bool wanted, int slab, int column, const Block<Sum, depth, depth>& rows) const {
    const Block<Sum, depth, depth> columns = transposed(rows);
    Vector* const first = &at(slab_offset(slab) + column * column_pitch);
    KOPIX_UNROLL
    for (int j = 0; j < depth; ++j) store_scratch_if(wanted, first[j], columns[j]);
  }

  /// `depth` rows of the columns that lie `column_step` apart.
  [[nodiscard]] KOPIX_INLINE Block<Sum, depth, depth> get(int slab, int column, int column_step) const {
    Block<Sum, depth, depth> columns;
    KOPIX_UNROLL
    for (int j = 0; j < depth; ++j) {
      columns[j] = stored_at(slab_offset(slab) + aligned((column + j * column_step) * column_pitch));
    }
    return transposed(columns);
  }

 private:
  KOPIX_INLINE static int aligned(int offset) { return offset & -vector_bytes; }

  [[nodiscard]] KOPIX_INLINE Vector& stored_at(int place) const {
    return *reinterpret_cast<Vector*>(m_scratch + place);
  }

  std::byte* m_scratch;
  const SlabLayout& m_layout;
  int m_first;
};

}  // namespace kopix::detail
