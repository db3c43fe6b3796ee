#include "engine/window/median_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

constexpr int max_capacity = 2048;
static_assert(max_median_volume <= max_capacity);

/// The cost of a tile, in about the instructions of a GPU's threads. Fitted to times on an NVIDIA H100.
double cost_of(const MedianPlan& plan, int key_bytes) {
  const double results = plan.frame.results * plan.row.results * plan.col.results;
  const auto mask_groups =
      static_cast<double>(divide_up(plan.row_masks, 32) + divide_up(plan.col.results, 32));
  const double sorting = plan.capacity * (100.0 * key_bytes + 20 * mask_groups);
  const double searching = results * (200 + plan.capacity / 7.0);
  constexpr double starting = 60'000;
  if (!plan.in_batches) return starting + sorting + searching;

  // On a smooth image, the pixels between the lowest and highest median grow with the tile's outline.
  const double batches =
      1 + 0.7 * (plan.row.results * plan.col.window + plan.col.results * plan.row.window) / plan.capacity;
  const double reading = 60.0 * plan.row.pixels * plan.col.pixels;
  return starting + sample_size * 100.0 * key_bytes + 2 * reading + batches * (reading + sorting + searching);
}

TileSide axis_of(std::int64_t window, std::int64_t results) {
  return {static_cast<int>(window), static_cast<int>(results), static_cast<int>(window + results - 1)};
}

}  // namespace

MedianPlan lay_out_tile(const WindowSize& window, const WindowSize& results, int capacity, int key_bytes,
                        std::int64_t depth, std::int64_t frames) {
  MedianPlan plan{};
  plan.frame = axis_of(depth, frames);
  plan.row = axis_of(window.row, results.row);
  plan.col = axis_of(window.col, results.col);
  plan.pixel_rows = plan.frame.pixels * plan.row.pixels;
  plan.row_masks = depth == 1 ? plan.row.results : plan.frame.results * max_folded_side;
  plan.capacity = capacity;
  plan.in_batches = plan.pixel_rows * plan.col.pixels > capacity;

  const auto take = [&](int bytes) {
    const int start = plan.scratch_bytes;
    plan.scratch_bytes += static_cast<int>(round_up(bytes, vector_bytes));
    return start;
  };
  take(capacity * entry_bytes(key_bytes));
  plan.masks_at = take(((plan.row_masks + plan.col.results) | 1) * capacity / 8);
  if (plan.in_batches) {
    // A tally overwrites the entries and the masks.
    take(std::max(2 * plan.row.results * (plan.col.pixels + 4) - plan.scratch_bytes, 0));
    plan.states_at = take(plan.row.results * plan.col.results * 2);
    if (key_bytes > 2) plan.lower_keys_at = take(plan.row.results * plan.col.results * key_bytes);
    plan.quantiles_at = take(quantile_count * key_bytes);
    plan.counter_at = take(sizeof(int));
  }
  plan.offsets_at = take(8 * (plan.pixel_rows + plan.col.pixels));
  return plan;
}

MedianPlan plan_median(const WindowSize& window, std::int64_t rows, std::int64_t cols, int key_bytes,
                       const ScratchLimits& limits) {
  MedianPlan best{};
  double least = std::numeric_limits<double>::infinity();
  const auto consider = [&](std::int64_t most_rows, std::int64_t most_cols, int capacity) {
    const std::int64_t down = divide_up(rows, most_rows);
    const std::int64_t along = divide_up(cols, most_cols);
    const MedianPlan plan =
        lay_out_tile(window, {divide_up(rows, down), divide_up(cols, along)}, capacity, key_bytes);
    const double cost = static_cast<double>(down * along) * cost_of(plan, key_bytes);
    if (plan.scratch_bytes > (plan.in_batches ? limits.in_batches : limits.whole) || cost >= least) return;
    best = plan;
    least = cost;
  };
  for (int capacity = entries_per_vector; capacity <= max_capacity; capacity *= 2) {
    for (std::int64_t height = 1; height <= max_tile_side; height += height < 32 ? height / 8 + 1 : 16) {
      const std::int64_t width = capacity / (std::min(height, rows) + window.row - 1) - window.col + 1;
      if (width < 1) break;
      consider(height, std::min<std::int64_t>(width, max_tile_side), capacity);
      if (height >= rows) break;
    }
  }
  for (const int capacity : {max_capacity, sample_size}) {
    for (const std::int64_t height : {48, 32, 24, 16, 8}) {
      for (const std::int64_t width : {48, 32}) consider(height, width, capacity);
    }
  }
  return best;
}

MedianPlan plan_volume_median(std::int64_t depth, const WindowSize& window, const Shape& results,
                              int key_bytes, int limit) {
  constexpr std::int64_t most_cols = 32;
  MedianPlan best{};
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t frames = 1; frames <= max_folded_side; ++frames) {
    for (std::int64_t rows = 1; rows <= max_folded_side; ++rows) {
      const std::int64_t widest =
          max_capacity / ((frames + depth - 1) * (rows + window.row - 1)) - window.col + 1;
      const std::int64_t cols = std::min({widest, results.cols, most_cols});
      if (cols < 1) break;
      const MedianPlan plan = lay_out_tile(window, {rows, cols}, max_capacity, key_bytes, depth, frames);
      const std::int64_t tiles =
          divide_up(results.frames, frames) * divide_up(results.rows, rows) * divide_up(results.cols, cols);
      const double cost = static_cast<double>(tiles) * cost_of(plan, key_bytes);
      if (plan.scratch_bytes > limit || cost >= least) continue;
      best = plan;
      least = cost;
    }
  }
  if (best.capacity > 0 || results.cols == 1) return best;
  // Narrower tiles need fewer masks.
  return plan_volume_median(
      depth, window, {results.frames, results.rows, std::min(results.cols, most_cols) / 2}, key_bytes, limit);
}

}  // namespace kopix::detail
