#pragma once

#include <cstdint>

#include <kopix/detail/backend/instructions.hpp>
#include <kopix/detail/kernel/pack.hpp>

#include "engine/window/entries.hpp"
#include "engine/window/median_plan.hpp"

// A mask has a bit for each of a tile's sorted entries. Each row of results has a mask of the entries in the
// rows that its windows cover, and so has each column. The entries of one window are those in both of its
// masks, so its median is found by counting bits.

namespace kopix::detail {

/// An entry's place along one axis. The pixels that lie in all windows share a place, so that 8 bits suffice.
/// The windows that hold place p are then p and those just before it, `windows_at_place` in all.
KOPIX_INLINE int place_along(const TileSide& axis, int pixel) {
  return smaller(pixel, larger(axis.results - 1, pixel + axis.results - axis.window));
}

KOPIX_INLINE int windows_at_place(const TileSide& axis) {
  return smaller(axis.window, axis.results);
}

KOPIX_INLINE unsigned place_of(const MedianPlan& plan, int row, int col) {
  return place_along(plan.row, row) << 8 | place_along(plan.col, col);
}

KOPIX_INLINE unsigned place_in_volume(const MedianPlan& plan, int frame, int row, int col) {
  return place_along(plan.frame, frame) << 12 | place_of(plan, row, col);
}

/// 128 bits of a mask.
using MaskVector = MemoryWords<std::uint64_t, 2, 16>;

/// The entries of one window, in rising order.
template <class Key>
class WindowEntries {
 public:
  KOPIX_INLINE WindowEntries(const TileEntries<Key>& entries, const MaskVector* row_mask,
                             const MaskVector* col_mask, int stride, int vectors)
      : m_entries(entries),
        m_row_mask(row_mask),
        m_col_mask(col_mask),
        m_stride(stride),
        m_vectors(vectors) {}

  /// How many are among the tile's first `end` entries.
  [[nodiscard]] KOPIX_INLINE int count_before(int end) const {
    int count = 0;
    KOPIX_NO_UNROLL
    for (int vector = 0; end > 0; ++vector) {
      const MaskVector bits = members(vector);
      KOPIX_UNROLL
      for (int half = 0; half < 2; ++half, end -= 64)
        count += count_bits(bits.word[half] & (std::uint64_t{low_bits(end - 32)} << 32U | low_bits(end)));
    }
    return count;
  }

  /// Finds the key of a rank, which is no lower than in the last call. It returns false if the window has too
  /// few entries, and `passed` is then their number.
  KOPIX_INLINE bool find(int rank, Key& key) {
    KOPIX_NO_UNROLL
    for (; m_vector < m_vectors; ++m_vector) {
      const MaskVector bits = members(m_vector);
      const int through = m_passed + count_bits(bits.word[0]) + count_bits(bits.word[1]);
      if (through > rank) break;
      m_passed = through;
    }
    if (m_vector == m_vectors) return false;
    key = m_entries[m_vector * entries_per_vector + nth_bit(members(m_vector), rank - m_passed)].key();
    return true;
  }

  [[nodiscard]] KOPIX_INLINE int passed() const { return m_passed; }

 private:
  [[nodiscard]] KOPIX_INLINE MaskVector members(int vector) const {
    const MaskVector in_rows = m_row_mask[vector * m_stride];
    const MaskVector in_cols = m_col_mask[vector * m_stride];
    return {{in_rows.word[0] & in_cols.word[0], in_rows.word[1] & in_cols.word[1]}};
  }

  /// The position of the set bit that has `n` others below it.
  KOPIX_INLINE static int nth_bit(const MaskVector& bits, int n) {
    int position = 0;
    const auto passes = [&](std::uint64_t lower_half, int width) KOPIX_INLINE_LAMBDA {
      const int count = count_bits(lower_half);
      const bool passed = n >= count;
      n -= passed ? count : 0;
      position += passed ? width : 0;
      return passed;
    };
    const std::uint64_t half = passes(bits.word[0], 64) ? bits.word[1] : bits.word[0];
    auto word = static_cast<std::uint32_t>(half >> (passes(half & 0xFFFF'FFFFU, 32) ? 32 : 0));
    KOPIX_UNROLL
    for (int width = 16; width > 0; width /= 2)
      word >>= passes(word & ((1U << width) - 1), width) ? width : 0;
    return position;
  }

  TileEntries<Key> m_entries;
  const MaskVector* m_row_mask;
  const MaskVector* m_col_mask;
  int m_stride;
  int m_vectors;
  int m_vector = 0;
  int m_passed = 0;
};

/// The masks of a tile. The same vector of all masks lies together, rows first.
template <class Key>
class WindowMasks {
 public:
  /// Makes the masks of `size` sorted entries, and ends with a barrier.
  template <class Team>
  KOPIX_INLINE WindowMasks(const Team& team, const MedianPlan& plan, const TileEntries<Key>& entries,
                           int size)
      : m_entries(entries),
        m_masks(reinterpret_cast<MaskVector*>(team.scratch() + plan.masks_at)),
        m_rows(plan.row_masks),
        // An odd stride spreads a warp's stores over all banks of shared memory.
        m_stride((plan.row_masks + plan.col.results) | 1),
        m_vectors(size / entries_per_vector) {
    const int words = size / 32;
    const int row_groups = (plan.row_masks + 31) / 32;
    const int col_groups = (plan.col.results + 31) / 32;
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < words * (row_groups + col_groups); item += Team::threads) {
      const int group = item / words;
      const bool of_rows = group < row_groups;
      fill(plan, of_rows, 32 * (of_rows ? group : group - row_groups), item % words);
    }
    team.barrier();
  }

  [[nodiscard]] KOPIX_INLINE WindowEntries<Key> window(int row, int col) const {
    return {m_entries, m_masks + row, m_masks + m_rows + col, m_stride, m_vectors};
  }

 private:
  /// Fills one word in each of 32 masks, from number `first` of an axis.
  KOPIX_INLINE void fill(const MedianPlan& plan, bool of_rows, int first, int word) const {
    const auto windows_at = [](unsigned place, int from, int count) KOPIX_INLINE_LAMBDA {
      const int end = static_cast<int>(place) + 1 - from;
      return low_bits(end) ^ low_bits(end - count);
    };
    const int windows = of_rows ? windows_at_place(plan.row) : windows_at_place(plan.col);
    std::uint32_t bits[32];
    if (of_rows && plan.frame.window > 1) {
      // Each byte is the rows of one frame.
      static_assert(max_folded_side == 8);
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < 32; ++i) {
        const unsigned place = m_entries[32 * word + i].place();
        const std::uint32_t frames =
            windows_at(8 * (place >> 12) + 7, first, 8 * windows_at_place(plan.frame));
        bits[i] = frames & (windows_at(place >> 8 & 0xF, 0, windows) & 0xFF) * 0x0101'0101U;
      }
    } else {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < 32; ++i)
        bits[i] = windows_at(m_entries[32 * word + i].place() >> (of_rows ? 8 : 0) & 0xFF, first, windows);
    }
    const int count = of_rows ? m_rows : plan.col.results;
    transpose<16>(bits);
    auto* const masks = reinterpret_cast<MemoryWords<std::uint32_t, 4, 16>*>(m_masks) + word / 4 * m_stride +
                        (of_rows ? 0 : m_rows) + first;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < 32; ++i) {
      if (first + i < count) masks[i].word[word % 4] = bits[i];
    }
  }

  /// Transposes 32 x 32 bits, by swapping ever smaller squares across the diagonal.
  template <int Side>
  KOPIX_INLINE static void transpose(std::uint32_t (&bits)[32]) {
    constexpr std::uint32_t kept = 0xFFFF'FFFFU / ((1U << Side) + 1);
    KOPIX_UNROLL
    for (int pair = 0; pair < 16; ++pair) {
      const int i = pair / Side * 2 * Side + pair % Side;
      const std::uint32_t upper = bits[i];
      const std::uint32_t lower = bits[i + Side];
      bits[i] = (upper & kept) | (lower << Side & ~kept);
      bits[i + Side] = (upper >> Side & kept) | (lower & ~kept);
    }
    if constexpr (Side > 1) transpose<Side / 2>(bits);
  }

  TileEntries<Key> m_entries;
  MaskVector* m_masks;
  int m_rows;
  int m_stride;
  int m_vectors;
};

}  // namespace kopix::detail
