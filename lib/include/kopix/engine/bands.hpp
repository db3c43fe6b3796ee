#pragma once

#include <cstddef>

#include <kopix/engine/pack.hpp>
#include <kopix/planner/stencil_plan.hpp>

namespace kopix::detail {

template <class T, int Size>
KOPIX_INLINE Block<T, Size, Size> transposed(const Block<T, Size, Size>& block) {
  Block<T, Size, Size> turned;
  KOPIX_UNROLL
  for (int i = 0; i < Size; ++i) {
    KOPIX_UNROLL
    for (int j = 0; j < Size; ++j) turned[i][j] = block[j][i];
  }
  return turned;
}

/// A ring of bands in team scratch. A band is `depth` rows, stored as one 16-byte vector per column, so that
/// both passes of a filter move whole vectors whatever the distance between taps.
template <class Sum, bool Banked>
class Bands {
 public:
  static constexpr int depth = vector_bytes / sizeof(Sum);
  using Vector = Pack<Sum, depth>;

  /// `width` is a multiple of eight.
  KOPIX_INLINE Bands(std::byte* memory, int width, int count, int first = 0)
      : m_memory(memory), m_band_bytes(width * vector_bytes), m_count(count), m_first(first) {}

  /// The same ring, numbered from `band`.
  [[nodiscard]] KOPIX_INLINE Bands from(int band) const {
    Bands later = *this;
    later.m_first = wrapped(band);
    return later;
  }

  /// `band` is at most the ring's count.
  [[nodiscard]] KOPIX_INLINE int band_offset(int band) const { return wrapped(band) * m_band_bytes; }

  /// Neighbouring threads work 1, 4 or 8 columns apart. Permuting each run of eight columns by the run's
  /// number spreads them over the banks in all three cases.
  [[nodiscard]] KOPIX_INLINE static int column_offset(int column) {
    const int plain = column * vector_bytes;
    return Banked ? plain ^ ((plain >> 3) & (7 * vector_bytes)) : plain;
  }

  [[nodiscard]] KOPIX_INLINE Vector& at(int offset) const {
    return *reinterpret_cast<Vector*>(m_memory + offset);
  }

  /// Stores `depth` rows of `depth` elements, from a column that is a multiple of `depth`.
  KOPIX_INLINE void put(int band, int column, const Block<Sum, depth, depth>& rows) const {
    const Block<Sum, depth, depth> columns = transposed(rows);
    const int first = band_offset(band) + column_offset(column);
    KOPIX_UNROLL
    for (int j = 0; j < depth; ++j)
      at(Banked ? first ^ (j * vector_bytes) : first + j * vector_bytes) = columns[j];
  }

 private:
  [[nodiscard]] KOPIX_INLINE int wrapped(int band) const {
    const int index = m_first + band;
    return index < m_count ? index : index - m_count;
  }

  std::byte* m_memory;
  int m_band_bytes;
  int m_count;
  int m_first;
};

}  // namespace kopix::detail
