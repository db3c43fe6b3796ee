#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include <kopix/detail/region.hpp>

#include "engine/fft/plan/fft_tile.hpp"

// A transform is a list of passes over memory. Cooley and Tukey's method writes a length as a product of
// factors, and an index as a mixed-radix number with one digit for each factor. Transforming reverses the
// order of the digits. So the first pass, which reads the caller's source, writes every digit of both axes to
// its final place. The later passes work in place, until the last writes the caller's destination.

namespace kopix::detail {

inline constexpr int max_fft_steps = 21;
inline constexpr int max_line_digits = 8;
inline constexpr int no_limit = std::numeric_limits<int>::max();

enum class FftBuffer : std::uint8_t {
  caller,
  /// Holds the data between passes.
  home,
  /// Holds Bluestein's convolution when that is too long for a tile.
  wide,
};

/// Where a pass reads, where it writes, and where it finds the transfer function.
enum FftSide : std::uint8_t { read_side, write_side, transfer_side, side_count };

/// What the plan knows of one side of a pass.
struct FftEnd {
  FftBuffer buffer = FftBuffer::home;
  Entries points;
  /// The distance between a line's points and between its rows, in indices of their axes.
  std::int64_t along = 1;
  std::int64_t across = 1;
  /// Points from this index on read as 0, and are not written.
  int limit = no_limit;
  /// If not 0, this side is half the spectrum of so many real points. Reading it doubles the frequencies that
  /// stand for a mirror image too.
  int real_length = 0;
  /// Whether the first and last points of that half spectrum are real. They are not while one factor of the
  /// columns' transform is still to be undone.
  bool real_ends = false;
  /// Whether each point is two neighbouring real samples, taken as its real and imaginary parts.
  bool packed = false;
};

/// One digit of a line's mixed-radix number. It counts a Cooley-Tukey factor that this pass does not
/// transform, or the other axis, the channels or the frames.
struct LineDigit {
  int axis;
  std::int64_t count;
  /// How far the line moves on each side when the digit rises by 1, in indices of the axis.
  std::array<std::int64_t, side_count> steps;
  /// What the digit adds to the line's frequency, which chooses twiddle factors and is compared with the
  /// limits.
  int frequency = 0;
};

struct FftPass {
  int axis = col_axis;
  std::array<FftEnd, side_count> ends;
  std::vector<LineDigit> digits;
  /// What a point's place in its line adds to the line's frequency.
  int frequency_step = 1;
  std::vector<FftStep> steps;
  Entries small_factors;
  int lines = 1;
  int threads = 1;
  int line_cells = 1;
  /// Whether the tile has cells that no point fills, and that must be finite.
  bool padded = false;
  bool fits_staged = false;
};

struct FftProblem {
  /// The extents before the forward transform.
  PerAxis extents;
  /// The axis that is transformed first. A real transform halves it.
  int first_axis;
  bool both_axes;
  bool real;
  /// The axis along which the caller's data is expected to lie: rows, columns or frames.
  int contiguous_axis;
};

struct FftSchedule {
  int contiguous_axis;
  std::vector<FftPass> forward;
  /// The transposes of `forward`. Applied to conjugates, they invert it.
  std::vector<FftPass> backward;
  /// `forward`, the product with a transfer function, and `backward`. The two passes in the middle and the
  /// product are one pass.
  std::vector<FftPass> filter;
  /// The strides of the buffers count complex elements, and put one frame after the other. A frame's stride
  /// is 0 if no pass uses the buffer.
  PerAxis home_strides{};
  /// Indexed by the axis that a pass transforms.
  std::array<PerAxis, axis_count> wide_strides{};
};

constexpr int other_axis(int axis) {
  return axis == row_axis ? col_axis : row_axis;
}

FftSchedule plan_fft(const FftProblem& problem, const TileTuning& tuning, FftTables& tables);

}  // namespace kopix::detail
