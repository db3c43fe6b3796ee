#pragma once

#include <cstdint>

#include "engine/window/median_tile.hpp"

namespace kopix::detail {

/// The keys from `low` to `high`, inclusive.
template <class Key>
struct KeyRange {
  Key low;
  Key high;

  [[nodiscard]] KOPIX_INLINE bool holds(Key key) const {
    return static_cast<Key>(key - low) <= static_cast<Key>(high - low);
  }
};

/// How many pixels of each window of a tile have a key in some range. It reads each pixel once, and takes
/// running sums down the columns and then along the rows. They may wrap, since a window's count fits 16 bits.
class Tally {
 public:
  /// It overwrites the entries and the masks, and ends with a barrier.
  template <class Team, class Key>
  KOPIX_INLINE Tally(const Team& team, const MedianTile<Key>& tile, const KeyRange<Key>& range)
      : m_sums(reinterpret_cast<Sum*>(team.scratch())),
        // Rows that lie an odd number of words apart fall in different banks of shared memory.
        m_pitch(2 * ((tile.plan().col.pixels / 2 + 1) | 1)),
        m_window_cols(tile.plan().col.window) {
    const TileSide down = tile.plan().row;
    const int cols = tile.plan().col.pixels;
    team.barrier();
    KOPIX_NO_UNROLL
    for (int col = team.lane(); col < cols; col += Team::threads) {
      int count = 0;
      tile.visit_keys(
          0, down.pixels, 1, [&](int row) KOPIX_INLINE_LAMBDA { return Division{row, col}; },
          [&](int row, const Division&, Key key) KOPIX_INLINE_LAMBDA {
            if (row < down.results) at(row, col + 1) = -count;
            count += range.holds(key) ? 1 : 0;
            if (row >= down.window - 1) at(row - down.window + 1, col + 1) += count;
          });
    }
    team.barrier();
    KOPIX_NO_UNROLL
    for (int row = team.lane(); row < down.results; row += Team::threads) {
      int count = 0;
      at(row, 0) = 0;
      for (int col = 1; col <= cols; ++col) {
        count += at(row, col);
        at(row, col) = count;
      }
    }
    team.barrier();
  }

  [[nodiscard]] KOPIX_INLINE int in_window(int row, int col) const {
    return static_cast<std::uint16_t>(at(row, col + m_window_cols) - at(row, col));
  }

 private:
  using Sum __attribute__((may_alias)) = std::uint16_t;
  static_assert(max_median_size * max_median_size <= 0xFFFF);

  [[nodiscard]] KOPIX_INLINE Sum& at(int row, int col) const { return m_sums[row * m_pitch + col]; }

  Sum* m_sums;
  int m_pitch;
  int m_window_cols;
};

}  // namespace kopix::detail
