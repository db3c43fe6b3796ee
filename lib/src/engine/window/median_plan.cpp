#include "engine/window/median_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

constexpr int max_capacity = 2048;

/// The cost of a tile, in about the instructions of a GPU's threads. Fitted to times on an NVIDIA H100.
double cost_of(const MedianPlan& plan, int key_bytes) {
  const double results = plan.row.results * plan.col.results;
  const auto mask_groups =
      static_cast<double>(divide_up(plan.row.results, 32) + divide_up(plan.col.results, 32));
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

MedianPlan lay_out_tile(const WindowSize& window, const WindowSize& results, int capacity, int key_bytes) {
  MedianPlan plan{};
  plan.row = axis_of(window.row, results.row);
  plan.col = axis_of(window.col, results.col);
  plan.capacity = capacity;
  plan.in_batches = plan.row.pixels * plan.col.pixels > capacity;

  const auto take = [&](int bytes) {
    const int start = plan.scratch_bytes;
    plan.scratch_bytes += static_cast<int>(round_up(bytes, vector_bytes));
    return start;
  };
  take(capacity * entry_bytes(key_bytes));
  plan.masks_at = take(((plan.row.results + plan.col.results) | 1) * capacity / 8);
  if (plan.in_batches) {
    // A tally overwrites the entries and the masks.
    take(std::max(2 * plan.row.results * (plan.col.pixels + 4) - plan.scratch_bytes, 0));
    plan.states_at = take(plan.row.results * plan.col.results * 2);
    if (key_bytes > 2) plan.lower_keys_at = take(plan.row.results * plan.col.results * key_bytes);
    plan.quantiles_at = take(quantile_count * key_bytes);
    plan.counter_at = take(sizeof(int));
  }
  plan.offsets_at = take(8 * (plan.row.pixels + plan.col.pixels));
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

}  // namespace kopix::detail
