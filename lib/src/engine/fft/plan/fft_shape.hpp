#pragma once

#include "engine/fft/plan/fft_job.hpp"

namespace kopix::detail {

/// The radices, lines and threads that have the least estimated time.
TileShape shape_tile(const LineJob& job, const TileTuning& tuning);

/// Whether the staged kernel has as many threads for each line as it needs.
bool fits_staged(const LineJob& job, const TileShape& shape, const TileTuning& tuning);

/// Where a tile's cells lie.
struct TileLayout {
  /// The distances between the rows of a line, and between lines.
  int row_cells;
  int line_cells;
  /// How many threads of one line are among those that shared memory serves at once.
  int together;
};

TileLayout lay_out_tile(const LineJob& job, const TileShape& shape, const TileTuning& tuning);

/// What the plain butterflies of a whole line take at best.
double fewest_instructions(int smooth_length, const TileTuning& tuning);

}  // namespace kopix::detail
