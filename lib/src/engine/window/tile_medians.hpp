#pragma once

#include "engine/window/median_tile.hpp"
#include "engine/window/window_masks.hpp"

namespace kopix::detail {

/// Calls emit(frame, row, col, lower, upper) with the keys of the middle two numbers of each window, for a
/// tile whose pixels fit the scratch together. Both are the key of NaN if the window holds nothing else.
template <class Team, class Key, class Emit>
KOPIX_INLINE void medians_of_tile(const Team& team, const MedianTile<Key>& tile, const Emit& emit) {
  const MedianPlan& plan = tile.plan();
  const TileEntries<Key> entries(team.scratch());
  tile.for_each_pixel(team, [&](int number, const Division& at, Key key) KOPIX_INLINE_LAMBDA {
    if (plan.frame.window == 1) {
      entries[number] = TileEntry<Key>::of(key, place_of(plan, at.quotient, at.remainder));
    } else {
      const auto [frame, row] = tile.frame_and_row(at.quotient);
      entries[number] = TileEntry<Key>::of(key, place_in_volume(plan, frame, row, at.remainder));
    }
  });
  entries.sort(team, tile.pixels(), plan.capacity);
  const WindowMasks<Key> masks(team, plan, entries, plan.capacity);

  const int nans_in_tile = entries.count_below(tile.lowest_key(), tile.pixels());
  const int area = plan.frame.window * plan.row.window * plan.col.window;
  tile.for_each_result(team, [&](int, int any_row, int col) KOPIX_INLINE_LAMBDA {
    const auto [frame, row] = tile.result_frame_and_row(any_row);
    WindowEntries<Key> window = masks.window(frame * max_folded_side + row, col);
    // NaN comes first, so each one raises the median's rank by a half.
    const int twice_the_rank = area - 1 + window.count_before(nans_in_tile);
    Key lower = 0;
    window.find(twice_the_rank / 2, lower);
    Key upper = lower;
    if (twice_the_rank % 2 != 0) window.find(twice_the_rank / 2 + 1, upper);
    emit(frame, row, col, lower, upper);
  });
}

}  // namespace kopix::detail
