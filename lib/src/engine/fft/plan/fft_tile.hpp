#pragma once

#include <cstdint>
#include <vector>

#include "engine/fft/plan/fft_tables.hpp"

// A team holds a tile of lines in scratch, one complex cell per point, and works through a list of steps.
// Each step rewrites the cells that it reads, so the digits of a frequency end up reversed; tables of entries
// say where everything is.

namespace kopix::detail {

/// What the planner knows of a back end. The values are in engine/fft/tuning.hpp.
struct TileTuning {
  /// The most cells in a tile. An entry can name 2^13.
  int tile_cells;
  /// The most lines in a tile, a power of two. On a GPU each needs a thread of its own.
  int max_lines;
  /// The cells in a cache line. Shared memory serves as many at once, if they lie in different banks.
  int cache_cells;
  /// On a host each line of a tile is one vector lane, and has `tile_cells` cells to itself.
  bool lines_are_lanes;
  /// What it costs to read and write a pass's points, in steps of radix 16.
  double memory_cost;
  /// So many steps overlap the wait for memory, and a pass with fewer is no faster.
  double hidden_steps;
};

/// An entry names a cell, and its place in the line. A line may be several rows, which `across` counts.
inline constexpr int entry_bits = 13;
inline constexpr int max_folded_rows = 64;

constexpr std::uint32_t make_entry(int cell, int along, int across) {
  return static_cast<std::uint32_t>(cell) | static_cast<std::uint32_t>(along) << entry_bits |
         static_cast<std::uint32_t>(across) << 2 * entry_bits;
}

/// A run of entries in the plan's table.
struct Entries {
  int start = 0;
  int count = 0;
};

inline constexpr int no_table = -1;

/// Where butterflies find or leave their legs.
enum class LegStorage : std::uint8_t {
  scratch,
  /// Aligned complex numbers in the working type, and the same up to a limit.
  points,
  limited_points,
  /// One or two planes of the working type with equal strides, up to a limit.
  components,
  /// Aligned pairs of integers, each read by one load. Only the staged kernel's first step has code for them.
  integer_pairs,
};

/// What a step multiplies its results by, before it goes on with its own transpose.
enum class Product : std::uint8_t { none, kernel, transfer };

struct FftStep {
  enum class Kind : std::uint8_t {
    butterflies,
    /// From the transform of a real line's even and odd points, packed as one complex line, to its own.
    untangle,
    load,
    /// Multiplies by the transfer function, and conjugates.
    filter,
    store,
    clear,
  };

  Kind kind = Kind::butterflies;
  std::uint8_t radix = 1;
  /// A thread takes the same butterfly from this many rows. If it joins them, they are all of the line's
  /// rows, and it transforms across them too.
  std::uint8_t rows = 1;
  bool joins_rows = false;
  /// Whether the legs of the radix lie in different rows.
  bool across = false;
  /// Transposing a step puts its twiddles last.
  bool transposed = false;
  bool by_line = false;
  /// The twiddles are Bluestein's chirp.
  bool chirps = false;
  Product product = Product::none;
  LegStorage from = LegStorage::scratch;
  LegStorage to = LegStorage::scratch;
  std::uint16_t leg_cells = 0;
  std::uint16_t row_cells = 0;
  /// How far apart the legs are in memory, for the first and the last step of a line.
  std::uint16_t leg_points = 0;
  /// One for each butterfly's first leg. Untangling has a second run after it, for the mirror images.
  Entries entries = {};
  /// Factors are indexed by this times the entry's place, plus the line's frequency if `by_line`.
  int frequency_step = 0;
  int twiddles = no_table;
  int kernel = no_table;
};

/// The transposed steps in reverse order. A Fourier matrix is symmetric, so they give the same transform,
/// but take their input where the originals leave their output.
std::vector<FftStep> transposed(std::vector<FftStep> steps);

/// What one pass does to each of its lines.
struct LineJob {
  int length = 1;
  /// The length of Bluestein's convolution, if the tile does all of it.
  int padded = 0;
  /// The product of the lengths that earlier passes have transformed along this axis.
  int done = 1;
  /// The line is `2 * length` real points.
  bool packed_real = false;
  /// Also transforms across this many rows, as the first digit of the other axis.
  int rows = 1;
  /// Whether a line's points are expected to be neighbours in memory, or else the lines.
  bool contiguous = false;
};

struct TilePlan {
  std::vector<FftStep> steps;
  /// Every point of a line before and after the steps, in the order of memory.
  Entries inputs;
  Entries outputs;
  int lines = 1;
  int line_cells = 1;
};

/// How many lines a tile can hold; 0 if not even one fits.
int lines_per_tile(const LineJob& job, const TileTuning& tuning);
/// In steps of radix 16.
double cost_of_steps(const LineJob& job);

TilePlan plan_tile(const LineJob& job, const TileTuning& tuning, FftTables& tables);

}  // namespace kopix::detail
