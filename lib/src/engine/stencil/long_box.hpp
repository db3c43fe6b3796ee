#pragma once

#include <bit>
#include <cstdint>

#include "engine/stencil/line_tiles.hpp"
#include "engine/window/folds.hpp"

// Sums of equal taps, at a cost that does not grow with their number. A running sum would subtract what
// leaves the window, and so carry a NaN, or the rounding error of one huge value, to the end of the line.
// These kernels only add, and only values of the result's own window. So with Maximising as their
// `Fold`, they find its extreme instead.

namespace kopix::detail {

/// The sum of `tap` times the first `count` elements of a run in a tile.
template <class Fold, class Sum>
KOPIX_INLINE Sum sum_of_run(const Sum* run, Sum tap, int count = long_run) {
  Sum sum = Fold::template start<Sum>;
  KOPIX_UNROLL
  for (int i = 0; i < long_run; ++i) {
    if (i < count) sum = Fold::with(sum, run[i * LineTiles<Sum>::pitch], tap);
  }
  return sum;
}

/// Stores the sum of each piece that follows the first of its line.
template <class Sum, class Fold>
class TileSums {
  using Tiles = LineTiles<Sum>;

 public:
  static constexpr int scratch_bytes = Tiles::table_bytes + Tiles::elements * sizeof(Sum);

  TileSums(const Tiles& tiles, Sum tap, Sum* sums) : m_tiles(tiles), m_tap(tap), m_sums(sums) {}

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    Sum* const tile = m_tiles.start(team);
    m_tiles.load(team, tile, long_tile);
    team.barrier();
    m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
      tile[item.offset()] = sum_of_run<Fold>(tile + item.offset(), m_tap);
    });
    team.barrier();
    m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
      if (item.run > 0) return;
      Sum sum = Fold::template start<Sum>;
      for (int run = 0; run < Tiles::runs; ++run)
        sum = Fold::joined(sum, tile[run * long_run * Tiles::pitch + item.piece]);
      m_sums[item.number] = sum;
    });
  }

 private:
  Tiles m_tiles;
  Sum m_tap;
  Sum* m_sums;
};

/// One tile holds the first element of each result's window, and another the last. The windows of a group of
/// runs all hold the elements between those two, which are summed once.
template <class Sum, class Fold>
class LongBox {
  using Tiles = LineTiles<Sum>;

 public:
  static constexpr int scratch_bytes =
      Tiles::table_bytes + (2 * Tiles::elements + 3 * Tiles::items) * sizeof(Sum);

  /// `tile_sums` come from TileSums, on `lines` lines.
  LongBox(const Tiles& tiles, Sum tap, int size, const Sum* tile_sums, std::int64_t lines)
      : m_tiles(tiles),
        m_tile_sums(tile_sums),
        m_lines(lines),
        m_tap(tap),
        m_size(size),
        m_group(smaller(static_cast<int>(std::bit_floor(static_cast<unsigned>((size - 1) / long_run))),
                        Tiles::runs)),
        m_summed_tiles(static_cast<int>(summed_tiles(size))) {}

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    Sum* const firsts = m_tiles.start(team);
    Sum* const lasts = firsts + Tiles::elements;
    // One sum for each item, of its run in `firsts`, of its share of the middle, and of its run in `lasts`.
    Sum* const of_firsts = lasts + Tiles::elements;
    Sum* const of_middle = of_firsts + Tiles::items;
    Sum* const of_lasts = of_middle + Tiles::items;
    const auto slot = [](const auto& item, int run)
                          KOPIX_INLINE_LAMBDA { return run * Tiles::pieces + item.piece; };

    m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
      Sum sum = Fold::template start<Sum>;
      KOPIX_UNROLL_TWICE
      for (int tile = item.run; tile < m_summed_tiles; tile += Tiles::runs)
        sum = Fold::joined(sum, m_tile_sums[item.number + tile * m_lines]);
      of_middle[slot(item, item.run)] = sum;
    });
    m_tiles.load(team, firsts, 0);
    KOPIX_NO_UNROLL
    for (int tap = m_group * long_run + m_summed_tiles * long_tile; tap < m_size - 1; tap += long_tile) {
      const int left = m_size - 1 - tap;
      m_tiles.load(team, lasts, tap, long_tile - m_group * long_run + left);
      team.barrier();
      m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
        Sum& middle = of_middle[slot(item, item.run)];
        middle = Fold::joined(middle, sum_of_run<Fold>(lasts + item.offset(), m_tap,
                                                       left - (item.run & (m_group - 1)) * long_run));
      });
      team.barrier();
    }
    m_tiles.load(team, lasts, m_size - 1);
    team.barrier();
    m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
      of_firsts[slot(item, item.run)] = sum_of_run<Fold>(firsts + item.offset(), m_tap);
      of_lasts[slot(item, item.run)] = sum_of_run<Fold>(lasts + item.offset(), m_tap);
    });
    team.barrier();
    m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
      Sum common = Fold::template start<Sum>;
      const int first_run = item.run & -m_group;
      KOPIX_UNROLL_TWICE
      for (int run = first_run; run < first_run + m_group; ++run) {
        common = Fold::joined(common, of_middle[slot(item, run)]);
        if (run != item.run)
          common = Fold::joined(common, (run > item.run ? of_firsts : of_lasts)[slot(item, run)]);
      }
      sum_windows(firsts + item.offset(), common, lasts + item.offset());
    });
    team.barrier();
    m_tiles.store(team, firsts);
  }

 private:
  /// Result i is `firsts` from i on, `common`, and `lasts` up to i. It takes the place of firsts[i].
  KOPIX_INLINE void sum_windows(Sum* firsts, Sum common, const Sum* lasts) const {
    Sum from_here[long_run];
    Sum sum = Fold::template start<Sum>;
    KOPIX_UNROLL
    for (int i = long_run - 1; i >= 0; --i)
      from_here[i] = sum = Fold::with(sum, firsts[i * Tiles::pitch], m_tap);
    sum = Fold::template start<Sum>;
    KOPIX_UNROLL
    for (int i = 0; i < long_run; ++i) {
      sum = Fold::with(sum, lasts[i * Tiles::pitch], m_tap);
      firsts[i * Tiles::pitch] = Fold::finished(Fold::joined(Fold::joined(from_here[i], sum), common), m_tap);
    }
  }

  Tiles m_tiles;
  const Sum* m_tile_sums;
  std::int64_t m_lines;
  Sum m_tap;
  int m_size;
  /// Runs in a group: a power of two, and no more than the window spans.
  int m_group;
  int m_summed_tiles;
};

}  // namespace kopix::detail
