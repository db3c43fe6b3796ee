#pragma once

// The numbers that set the speed of the pack engine, measured on an NVIDIA H100. None of them changes a
// result.

namespace kopix::detail {

struct PackTuning {
  /// A thread makes `rows` rows of `pack` results, and moves `piece` elements at a time.
  int rows;
  int pack;
  int piece;
  /// As in SliverTuning.
  int blocks = 2;
};

/// The side of a square decides how many rows of sums fit the registers.
constexpr PackTuning square_tuning(int side) {
  return {.rows = side <= 7 ? 8 : 4, .pack = 4, .piece = 4};
}

/// A thread converts each element that it loads, so its results lie along the taps, and share the most.
constexpr PackTuning separable_tuning(int across, int down) {
  if (down == 1) return {.rows = 2, .pack = 16, .piece = 8};
  if (across == 1) return {.rows = 16, .pack = 4, .piece = 4};
  return {.rows = 8, .pack = 8, .piece = 8};
}

inline constexpr PackTuning pack_median_tuning{.rows = 8, .pack = 8, .piece = 8};

/// In smaller frames, too many threads meet a border.
inline constexpr int least_inner_packs = 12;
inline constexpr int least_pack_rows = 32;

}  // namespace kopix::detail
