#pragma once

#include <kopix/detail/kernel/pack.hpp>

#include "engine/stencil/line_tiles.hpp"

namespace kopix::detail {

/// Filters lines with any number of taps, `long_tile` of them at a time. Two tiles in scratch are a ring of
/// the source's rows. Each such batch of taps is summed apart, so rounding errors grow slowly with their
/// number.
template <class Sum>
class LongTaps {
  using Tiles = LineTiles<Sum>;
  static constexpr int taps_per_vector = vector_bytes / sizeof(Sum);
  using Taps = Pack<Sum, taps_per_vector>;

 public:
  static constexpr int scratch_bytes = Tiles::table_bytes + (2 * Tiles::elements + long_tile) * sizeof(Sum);

  LongTaps(const Tiles& tiles, const double* taps, int count)
      : m_tiles(tiles), m_taps(taps), m_count(count) {}

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    Sum* const ring = m_tiles.start(team);
    Sum* const taps = ring + 2 * Tiles::elements;
    Sum totals[Tiles::items / Team::threads][long_run] = {};
    // The round before the first only loads. One call of `load` keeps the kernel small.
    KOPIX_NO_UNROLL
    for (int done = -long_tile; done < m_count; done += long_tile) {
      const int count = smaller(m_count - done, long_tile);
      const int oldest = done & long_tile;
      m_tiles.load(team, ring + (oldest ^ long_tile) * Tiles::pitch, done + long_tile, count);
      if (done < 0) continue;
      KOPIX_NO_UNROLL
      for (int k = team.lane(); k < count; k += Team::threads) taps[k] = static_cast<Sum>(m_taps[done + k]);
      team.barrier();
      m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
        if (!item.has_results) return;
        add_products(ring + item.piece, oldest + item.run * long_run, taps, count, totals[item.turn]);
      });
      team.barrier();
    }
    m_tiles.for_each_item(team, [&](const auto& item) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < long_run; ++i) ring[item.offset() + i * Tiles::pitch] = totals[item.turn][i];
    });
    team.barrier();
    m_tiles.store(team, ring);
  }

 private:
  /// `window` is a ring of registers. A round of `long_run` taps goes exactly once round it, so every index
  /// into it is a constant.
  KOPIX_INLINE static void add_products(const Sum* piece, int row, const Sum* taps, int count,
                                        Sum (&totals)[long_run]) {
    Sum window[long_run];
    Sum sums[long_run] = {};
    KOPIX_UNROLL
    for (int i = 0; i < long_run; ++i) window[i] = piece[(row + i) * Tiles::pitch];
    const auto round = [&](int done, int taps_left) KOPIX_INLINE_LAMBDA {
      const Sum* const next = piece + ((row + done + long_run) & (2 * long_tile - 1)) * Tiles::pitch;
      Taps some{};
      KOPIX_UNROLL
      for (int k = 0; k < long_run; ++k) {
        if (k >= taps_left) return;
        if (k % taps_per_vector == 0) some = *reinterpret_cast<const Taps*>(taps + done + k);
        KOPIX_UNROLL
        for (int i = 0; i < long_run; ++i)
          sums[i] = multiply_add(window[(k + i) % long_run], some[k % taps_per_vector], sums[i]);
        window[k] = next[k * Tiles::pitch];
      }
    };
    int done = 0;
    KOPIX_NO_UNROLL
    for (; done + long_run <= count; done += long_run) round(done, long_run);
    round(done, count - done);
    KOPIX_UNROLL
    for (int i = 0; i < long_run; ++i) totals[i] += sums[i];
  }

  Tiles m_tiles;
  const double* m_taps;
  int m_count;
};

}  // namespace kopix::detail
