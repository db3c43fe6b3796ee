#include <algorithm>

#include "backend/dispatch.hpp"
#include "engine/window/batched_medians.hpp"
#include "engine/window/tile_medians.hpp"
#include "engine/window/tuning.hpp"
#include "ops/rank/median_task.hpp"

namespace kopix::detail {

template <class Key, bool InBatches>
struct TiledMedian {
  TiledSource<Key> source;
  DeviceImage destination;
  std::int64_t frames;
  std::int64_t rows;
  std::int64_t cols;
  Origin origin;
  Despeckling despeckling;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team, const Indices& first) const {
    const MedianTile<Key> tile(team, source, first);
    const auto emit = [&](int frame, int row, int col, Key lower, Key upper) KOPIX_INLINE_LAMBDA {
      const Indices at{first[frame_axis] + frame, first[row_axis] + row, first[col_axis] + col,
                       first[channel_axis]};
      if (at[frame_axis] >= frames || at[row_axis] >= rows || at[col_axis] >= cols) return;
      double result = tile.value(lower);
      if (upper != lower) result = midway(result, tile.value(upper));
      if (despeckling.enabled) {
        const double own = source.image.load({at[frame_axis] + origin.frame, at[row_axis] + origin.row,
                                              at[col_axis] + origin.col, at[channel_axis]});
        if (despeckling.keeps(own, result)) result = own;
      }
      destination.store(at, result);
    };
    if constexpr (InBatches) {
      const auto in_frame = [&](int row, int col, Key lower, Key upper)
                                KOPIX_INLINE_LAMBDA { emit(0, row, col, lower, upper); };
      BatchedMedians<Team, Key, decltype(in_frame)>(team, tile, in_frame).run();
    } else {
      medians_of_tile(team, tile, emit);
    }
  }
};

namespace {

/// Other GPUs have less shared memory than the tuning assumes, and take fewer teams at a time.
template <class Exec, class Key>
constexpr TeamTuning team_for(bool in_batches) {
  TeamTuning team =
      in_batches ? WindowTuning<Exec>::batched_tile : WindowTuning<Exec>::whole_tile(sizeof(Key));
  team.teams = teams_that_fit(team.teams, team.threads,
                              in_batches ? least_batch_scratch : least_volume_scratch(sizeof(Key)));
  return team;
}

template <class Key, bool InBatches, class Exec>
void launch_tiles(const Exec& exec, const MedianTask& task, const MedianPlan& plan) {
  constexpr TeamTuning tuning = team_for<Exec, Key>(InBatches);
  const Region& to = task.destination;
  for_each_tile<tuning.threads, tuning.teams>(
      exec, {task.operation, InBatches ? "batches" : "tiles"}, to, plan,
      TiledMedian<Key, InBatches>{{task.source, task.origin, task.border, task.border_value, plan},
                                  DeviceImage(to),
                                  to.extents[frame_axis],
                                  to.extents[row_axis],
                                  to.extents[col_axis],
                                  task.origin,
                                  task.despeckling});
}

template <class Key, class Exec>
void run_with_keys(const Exec& exec, const MedianTask& task) {
  const auto limit = [&](const TeamTuning& team) { return scratch_for(exec, team.teams, team.threads); };
  if (task.depth > 1) {
    // A host's limit is only the size of its cache.
    const int room = std::max(limit(team_for<Exec, Key>(false)), least_volume_scratch(sizeof(Key)));
    return launch_tiles<Key, false>(
        exec, task, plan_volume_median(task.depth, task.window, task.destination.shape(), sizeof(Key), room));
  }
  const MedianPlan plan =
      plan_median(task.window, task.destination.extents[row_axis], task.destination.extents[col_axis],
                  sizeof(Key), {limit(team_for<Exec, Key>(false)), limit(team_for<Exec, Key>(true))});
  if (plan.in_batches) {
    launch_tiles<Key, true>(exec, task, plan);
  } else {
    launch_tiles<Key, false>(exec, task, plan);
  }
}

}  // namespace

template <class Exec>
void run_median_tiles(const Exec& exec, const MedianTask& task, bool as_doubles) {
  if (as_doubles || size_of(task.source.type) == 8) {
    run_with_keys<std::uint64_t>(exec, task);
  } else if (size_of(task.source.type) == 4) {
    run_with_keys<std::uint32_t>(exec, task);
  } else {
    run_with_keys<std::uint16_t>(exec, task);
  }
}

#define KOPIX_INSTANTIATE(Exec) template void run_median_tiles(const Exec&, const MedianTask&, bool);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
