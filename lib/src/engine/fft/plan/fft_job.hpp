#pragma once

#include <vector>

// What a pass must do to its lines, and the shape that the planner gives it.

namespace kopix::detail {

/// What the planner knows of a back end. The values are in engine/fft/tuning.hpp.
struct TileTuning {
  /// The most cells in a tile. An entry can name 2^13.
  int tile_cells;
  /// The most lines in a tile, a power of two. On a GPU it is also the most threads in a team.
  int max_lines;
  /// The cells in a cache line. Shared memory serves as many at once, if they lie in different banks.
  int cache_cells;
  /// On a host each line of a tile is one vector lane, and has `tile_cells` cells to itself.
  bool lines_are_lanes;
  /// Each radix up to this one has a butterfly in registers. A larger prime takes a prime step.
  int largest_butterfly;
  /// The threads that a GPU's multiprocessor has registers for, and the cells that it has shared memory for.
  int resident_threads = 0;
  int resident_cells = 0;
  /// What one instruction for each point adds to a pass, where copying the points takes 90.
  double instruction_time;
};

struct LineJob {
  int length = 1;
  /// The length of Bluestein's convolution, if the tile does all of it.
  int padded = 0;
  /// The product of the lengths that earlier passes have transformed along this axis.
  int done = 1;
  /// The line is `2 * length` real points.
  bool packed_real = false;
  /// The pass also transforms across this many rows, which are the first Cooley-Tukey factor of the other
  /// axis.
  int rows = 1;
  /// Whether a line's points are expected to be neighbours in memory. If not, so many lines are.
  bool contiguous = false;
  int neighbours = 1;
  /// Whether the first and last steps have more to do than move whole points, as they have for a real line
  /// that is not packed, and in a convolution of several passes.
  bool plain_ends = false;
};

struct TileShape {
  /// The radices of the steps along the rows, and of those across them.
  std::vector<int> along;
  std::vector<int> across;
  /// Whether the last step along the rows also transforms across them, which saves a step.
  bool merges_rows = false;
  /// 0 if not even one line fits.
  int lines = 0;
  int threads = 1;
  /// The estimate of fft_cost.hpp.
  double time = 0;
};

}  // namespace kopix::detail
