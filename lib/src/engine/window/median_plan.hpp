#pragma once

#include <cstdint>

#include <kopix/options/median.hpp>
#include <kopix/shape.hpp>

// How the medians of large windows are divided into tiles, and what a team keeps in its scratch.

namespace kopix::detail {

/// The most results along one side of a tile. An entry's place has 8 bits for each axis.
inline constexpr int max_tile_side = 128;
/// The entries that one vector of a mask covers, and so the fewest that are sorted.
inline constexpr int entries_per_vector = 128;
/// How many of its pixels a tile in batches sorts as a sample, and how many quantiles of those it keeps.
inline constexpr int sample_size = 1024;
inline constexpr int quantile_count = 256;

/// The size of an entry whose key has `key_bytes`.
constexpr int entry_bytes(int key_bytes) {
  return key_bytes == 2 ? 4 : key_bytes + 4;
}

struct TileSide {
  int window;
  int results;
  /// The pixels that the windows of all results cover.
  int pixels;
};

/// In a volume, a tile's frames and rows together take the part of its rows. An entry's place then has 4 bits
/// for each of the two, and each frame of results has this many row masks.
inline constexpr int max_folded_side = 8;

struct MedianPlan {
  TileSide frame;
  TileSide row;
  TileSide col;
  /// The rows of pixels and the masks of rows, in all frames.
  int pixel_rows;
  int row_masks;
  /// How many entries the scratch holds, a power of two.
  int capacity;
  /// Whether the tile has more pixels than that.
  bool in_batches;

  // The entries start the scratch. These are the offsets of the other parts, in bytes.
  int masks_at;
  int offsets_at;
  int states_at;
  int lower_keys_at;
  int quantiles_at;
  int counter_at;
  int scratch_bytes;
};

/// The plan for tiles of `frames` by `results` and a window of that `depth`, with room for `capacity`
/// entries.
MedianPlan lay_out_tile(const WindowSize& window, const WindowSize& results, int capacity, int key_bytes,
                        std::int64_t depth = 1, std::int64_t frames = 1);

/// The most bytes of scratch that a team may have, for each kind of tile.
struct ScratchLimits {
  int whole;
  int in_batches;
};

/// With this much scratch for a tile in batches, every window has a plan.
inline constexpr int least_batch_scratch = 28'000;

/// The same for the windows of volumes. Their tiles are sorted whole, so wide keys need more.
constexpr int least_volume_scratch(int key_bytes) {
  return key_bytes == 8 ? 44'000 : least_batch_scratch;
}

/// The plan that is likely to be fastest for frames of `rows` by `cols` results.
MedianPlan plan_median(const WindowSize& window, std::int64_t rows, std::int64_t cols, int key_bytes,
                       const ScratchLimits& limits);

/// The same for a window of up to max_median_volume pixels in `depth` frames. Its tiles are sorted whole.
MedianPlan plan_volume_median(std::int64_t depth, const WindowSize& window, const Shape& results,
                              int key_bytes, int limit);

}  // namespace kopix::detail
