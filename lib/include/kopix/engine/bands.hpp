#pragma once

#include <cstddef>

#include <kopix/engine/lanes.hpp>
#include <kopix/planner/stencil_plan.hpp>

namespace kopix::detail {

/// Where a ring of bands lies in scratch.
struct BandLayout {
  int start;
  int band_bytes;
  int count;
};

/// A ring of bands in team scratch. A band is `depth` rows, stored as one 16-byte vector per column, so that
/// both passes of a filter move whole vectors whatever the distance between taps.
template <class Sum, bool Banked>
class Bands {
 public:
  static constexpr int depth = vector_bytes / sizeof(Sum);
  using Vector = Pack<Sum, depth>;

  /// Bands are numbered from `first`. Their width is a multiple of eight.
  KOPIX_INLINE Bands(std::byte* scratch, const BandLayout& layout, int first)
      : m_scratch(scratch), m_layout(layout), m_first(first) {}

  /// The place in the ring of a band that is at most one turn on.
  [[nodiscard]] KOPIX_INLINE int place_of(int band) const {
    const int place = m_first + band;
    return place < m_layout.count ? place : place - m_layout.count;
  }

  [[nodiscard]] KOPIX_INLINE int band_offset(int band) const {
    return m_layout.start + place_of(band) * m_layout.band_bytes;
  }

  /// `offset` is a band's offset plus vector_bytes per column.
  [[nodiscard]] KOPIX_INLINE Vector& at(int offset) const { return stored_at(swizzled(offset)); }

  /// Stores `depth` rows of `depth` elements, from a column that is a multiple of `depth`.
  KOPIX_INLINE void put_if(bool wanted, int band, int column, const Block<Sum, depth, depth>& rows) const {
    const Block<Sum, depth, depth> columns = transposed(rows);
    const int first = swizzled(band_offset(band) + column * vector_bytes);
    KOPIX_UNROLL
    for (int j = 0; j < depth; ++j) {
      store_scratch_if(wanted, stored_at(Banked ? first ^ (j * vector_bytes) : first + j * vector_bytes),
                       columns[j]);
    }
  }

 private:
  /// Neighbouring threads work 1, 4 or 8 columns apart. Permuting each run of eight vectors by the run's
  /// number spreads them over the banks in all three cases.
  KOPIX_INLINE static int swizzled(int offset) {
    return Banked ? offset ^ ((offset >> 3) & (7 * vector_bytes)) : offset;
  }

  [[nodiscard]] KOPIX_INLINE Vector& stored_at(int place) const {
    return *reinterpret_cast<Vector*>(m_scratch + place);
  }

  std::byte* m_scratch;
  const BandLayout& m_layout;
  int m_first;
};

}  // namespace kopix::detail
