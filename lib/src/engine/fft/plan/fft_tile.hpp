#pragma once

#include <cstdint>
#include <vector>

#include "engine/fft/plan/fft_job.hpp"
#include "engine/fft/plan/fft_tables.hpp"

// A team holds a tile of lines in scratch, which on a GPU is shared memory, with one cell for each complex
// point. It works through a list of steps, one for each Cooley-Tukey factor. Each step writes the cells that
// it read, so frequencies end up in digit-reversed order. Tables of entries tell the kernel which cell holds
// what.

namespace kopix::detail {

/// An entry packs a cell with its place in the line. A line may consist of several rows: `along` is the place
/// in a row, and `across` is the row.
inline constexpr int entry_bits = 13;

constexpr std::uint32_t make_entry(int cell, int along, int across) {
  return static_cast<std::uint32_t>(cell) | static_cast<std::uint32_t>(along) << entry_bits |
         static_cast<std::uint32_t>(across) << 2 * entry_bits;
}

/// A run in the plan's table of entries, or of factors.
struct Entries {
  int start = 0;
  int count = 0;
};

inline constexpr int no_table = -1;

/// Where a step reads or writes the legs of its butterflies. All but `scratch` are in global memory.
enum class LegStorage : std::uint8_t {
  scratch,
  /// Aligned complex numbers in the working type. Limited ones end at the side's limit.
  points,
  limited_points,
  /// Real parts in the working type and, if there are any, imaginary parts with the same strides.
  components,
  /// Aligned pairs of integers, each read by one load. Only the staged kernel's first step has code for them.
  integer_pairs,
};

/// The middle step of a convolution multiplies its results by Bluestein's kernel or by a transfer function.
/// It then does its own transpose, while the points are still in registers.
enum class Product : std::uint8_t { none, kernel, transfer };

struct FftStep {
  enum class Kind : std::uint8_t {
    butterflies,
    /// A real line is transformed as half as many complex points, with the even samples as real parts and the
    /// odd ones as imaginary parts. Untangling makes the real line's spectrum from that transform.
    untangle,
    load,
    /// Multiplies by the transfer function, and conjugates.
    filter,
    store,
    clear,
    /// Butterflies of a prime radix that has no code of its own. Several threads share each.
    prime,
  };

  Kind kind = Kind::butterflies;
  std::uint8_t radix = 1;
  /// A thread takes the same butterfly from this many rows. With `joins_rows`, those are all of the line's
  /// rows, and it transforms across them too.
  std::uint8_t rows = 1;
  /// How many pairs of results a thread of a prime step computes.
  std::uint8_t pairs = 0;
  bool joins_rows = false;
  /// Whether the legs of a butterfly lie in different rows.
  bool across = false;
  /// A transposed step applies its twiddle factors after the butterfly, and not before it.
  bool transposed = false;
  /// Whether the factors depend on the line's frequency, as they do after an earlier pass along this axis.
  bool by_line = false;
  /// Whether the table at `twiddles` holds Bluestein's chirp.
  bool chirps = false;
  Product product = Product::none;
  LegStorage from = LegStorage::scratch;
  LegStorage to = LegStorage::scratch;
  /// How many cells apart the legs of a butterfly are, and its rows.
  std::uint16_t leg_cells = 0;
  std::uint16_t row_cells = 0;
  /// How far apart the legs are in memory, for the first and the last step of a line.
  std::uint16_t leg_points = 0;
  /// One entry for each butterfly's first leg. For untangling, as many again follow for the mirrored
  /// frequencies. For a prime step, one follows for each pair of legs.
  Entries entries = {};
  /// Factors are indexed by this times the entry's place, plus the line's frequency if `by_line`.
  int frequency_step = 0;
  int twiddles = no_table;
  /// Bluestein's kernel, or the roots of a prime step.
  int kernel = no_table;
};

/// The transposed steps in reverse order. A Fourier matrix is symmetric, so they give the same transform,
/// but take their input where the originals leave their output.
std::vector<FftStep> transposed(std::vector<FftStep> steps);

struct TilePlan {
  std::vector<FftStep> steps;
  /// Every point of a line before and after the steps, in the order of memory.
  Entries inputs;
  Entries outputs;
  /// The tables that are worth holding in scratch.
  Entries small_factors;
  int lines = 1;
  int threads = 1;
  int line_cells = 1;
  bool fits_staged = false;
};

TilePlan plan_tile(const LineJob& job, const TileTuning& tuning, FftTables& tables);

}  // namespace kopix::detail
