#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include <kopix/detail/region.hpp>

#include "engine/fft/plan/fft_tile.hpp"

// A transform is a list of passes over memory. The first reads the caller's source and puts every digit of
// both axes in its final place; the rest work in place, until the last writes the caller's destination.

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

struct FftEnd {
  FftBuffer buffer = FftBuffer::home;
  Entries points;
  /// The distance between a line's points and between its rows, in indices of their axes.
  std::int64_t along = 1;
  std::int64_t across = 1;
  /// Points from this index on read as 0, and are not written.
  int limit = no_limit;
  /// If not 0, this is half the spectrum of so many real points: reading it counts mirror images in.
  int real_length = 0;
  /// Whether its first and last points are real. They are not while a digit of the columns is still to come.
  bool real_ends = false;
  /// Each point is two neighbouring reals.
  bool packed = false;
};

/// One digit of a line's number.
struct LineDigit {
  int axis;
  std::int64_t count;
  /// In indices of the axis.
  std::array<std::int64_t, side_count> steps;
  /// The step of the line's frequency, which indexes factors and meets the limits.
  int frequency = 0;
};

struct FftPass {
  int axis = col_axis;
  std::array<FftEnd, side_count> ends;
  std::vector<LineDigit> digits;
  /// What a point's place in its line adds to the line's frequency.
  int frequency_step = 1;
  std::vector<FftStep> steps;
  int lines = 1;
  int line_cells = 1;
  /// Whether the tile has cells that no point fills, and that must be finite.
  bool padded = false;
};

struct FftProblem {
  /// One frame's extents before the forward transform.
  PerAxis extents;
  /// Transformed first, and halved if real.
  int first_axis;
  bool both_axes;
  bool real;
  /// The axis along which the caller's data is expected to lie.
  int contiguous_axis;
};

struct FftSchedule {
  std::vector<FftPass> forward;
  /// On conjugates, these invert `forward`.
  std::vector<FftPass> backward;
  /// Forward and backward, with the passes in the middle and the product between them made one.
  std::vector<FftPass> filter;
  /// In complex elements. The frame's stride is 0 if no pass uses the buffer.
  PerAxis home_strides{};
  /// By the axis of the pass.
  std::array<PerAxis, axis_count> wide_strides{};
};

constexpr int other_axis(int axis) {
  return axis == row_axis ? col_axis : row_axis;
}

FftSchedule plan_fft(const FftProblem& problem, const TileTuning& tuning, FftTables& tables);

}  // namespace kopix::detail
