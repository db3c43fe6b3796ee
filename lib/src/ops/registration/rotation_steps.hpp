#pragma once

#include <numbers>

#include <kopix/detail/kernel/by_position.hpp>
#include <kopix/options/warp.hpp>

#include "engine/reduce/reduce.hpp"

// Refines a motion by Newton's method. Where the moved frame W lies a small step from the reference M, the
// sum of W M' - M W' is that step times twice the sum of W' M'. The two pictures' noise is independent, so it
// adds nothing to either sum on average, and a difference in brightness cancels.

namespace kopix::detail {

/// What the kernels of one frame hand on to each other.
struct Pose {
  static constexpr int candidates = 4;

  double likely_degrees[2];
  /// Of each of those angles, and of each plus half a turn.
  Shift shifts[candidates];
  double qualities[candidates];
  int shared_stars[candidates];
  /// The best score at any other angle, over that of the best candidate.
  double rivalry;
  Motion motion;
  /// How far the latest step moved a corner, or infinity if there was no solution.
  double last_step;
  AffineMap map;

  /// One bright star gives a good quality at any angle.
  [[nodiscard]] KOPIX_INLINE double score_of(int candidate) const {
    return qualities[candidate] * (1 + shared_stars[candidate]);
  }
  [[nodiscard]] KOPIX_INLINE double degrees_of(int candidate) const {
    return likely_degrees[candidate / 2] + 180 * (candidate % 2);
  }
};

struct FrameGeometry {
  double centre_row;
  double centre_col;

  /// From the centre to a corner.
  [[nodiscard]] KOPIX_INLINE double radius() const { return Kokkos::hypot(centre_row, centre_col); }

  /// Whole half turns are exact, so that they leave no edge outside the frame.
  [[nodiscard]] KOPIX_INLINE AffineMap map_of(const Motion& motion) const {
    const double halves = Kokkos::round(motion.degrees / 180);
    const double sign = Kokkos::fmod(halves, 2.0) == 0 ? 1 : -1;
    const double rest = (motion.degrees - 180 * halves) * std::numbers::pi / 180;
    const double cosine = sign * Kokkos::cos(rest);
    const double sine = sign * Kokkos::sin(rest);
    const double row = centre_row + motion.shift.row;
    const double col = centre_col + motion.shift.col;
    return {{{cosine, sine}, {-sine, cosine}},
            {centre_row - (cosine * row + sine * col), centre_col - (cosine * col - sine * row)}};
  }
};

/// The three parts of a step are down, along, and a turn by which the corners move one pixel.
struct StepSums {
  double slopes[3] = {};
  /// The upper triangle, by rows.
  double bends[6] = {};

  KOPIX_INLINE static StepSums merged(StepSums a, const StepSums& b) {
    for (int i = 0; i < 3; ++i) a.slopes[i] += b.slopes[i];
    for (int i = 0; i < 6; ++i) a.bends[i] += b.bends[i];
    return a;
  }
};

/// Each thread takes one of a few segments of a column.
struct SumSteps {
  static constexpr int segments = 16;
  /// Nearer to an edge of either frame, the blur has mixed in the border.
  static constexpr int margin = 6;

  Indexed<const float> moved;
  Indexed<const float> reference;
  FrameGeometry geometry;
  int rows;
  int cols;
  const Pose* pose;
  StepSums* sums;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const auto col = static_cast<int>(at[col_axis]);
    const int length = (rows + segments - 1) / segments;
    const int first = larger(static_cast<int>(at[row_axis]) * length, int{margin});
    const int end = col < margin || col >= cols - margin
                        ? 0
                        : smaller(static_cast<int>(at[row_axis] + 1) * length, rows - margin);
    const AffineMap map = pose->map;
    const double per_radius = 1 / geometry.radius();
    StepSums own;
    for (int row = first; row < end; ++row) {
      const auto is_clear = [&](int axis, double centre) {
        return Kokkos::fabs(map.matrix[axis][0] * row + map.matrix[axis][1] * col + map.offset[axis] -
                            centre) < centre - margin;
      };
      const auto slopes_of = [&](const Indexed<const float>& picture) {
        const double down = (picture[{0, row + 1, col, 0}] - picture[{0, row - 1, col, 0}]) / 2;
        const double along = (picture[{0, row, col + 1, 0}] - picture[{0, row, col - 1, 0}]) / 2;
        return Pack<double, 3>{
            {down, along,
             (down * (col - geometry.centre_col) - along * (row - geometry.centre_row)) * per_radius}};
      };
      const Pack<double, 3> of_moved = slopes_of(moved);
      const Pack<double, 3> of_reference = slopes_of(reference);
      const double here = moved[{0, row, col, 0}];
      const double there = reference[{0, row, col, 0}];
      if (!is_clear(0, geometry.centre_row) || !is_clear(1, geometry.centre_col) ||
          Kokkos::isnan(here + there + of_moved[2] + of_reference[2]))
        continue;
      KOPIX_UNROLL
      for (int i = 0; i < 3; ++i) {
        own.slopes[i] += here * of_reference[i] - there * of_moved[i];
        KOPIX_UNROLL
        for (int j = i; j < 3; ++j)
          own.bends[i * (5 - i) / 2 + j] += of_moved[i] * of_reference[j] + of_moved[j] * of_reference[i];
      }
    }
    sums[at[row_axis] * cols + col] = own;
  }
};

struct TakeStep {
  /// The blurred pictures still overlap at this distance.
  static constexpr double longest = 2;

  const StepSums* sums;
  int count;
  FrameGeometry geometry;
  Pose* pose;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    StepSums all;
    for (int index = team.lane(); index < count; index += Team::threads)
      all = StepSums::merged(all, sums[index]);
    all = merged_over(team, {Team::threads}, all,
                      [](const StepSums& a, const StepSums& b) { return StepSums::merged(a, b); });
    if (team.lane() != 0) return;
    // Elimination, in which every pivot is positive at a true match.
    const double* const h = all.bends;
    const double* const b = all.slopes;
    const double second = h[3] - h[1] * h[1] / h[0];
    const double across = h[4] - h[1] * h[2] / h[0];
    const double third = h[5] - h[2] * h[2] / h[0] - across * across / second;
    pose->last_step = infinity;
    if (!(h[0] > 0 && second > 0 && third > 0)) return;
    const double b_along = b[1] - b[0] * h[1] / h[0];
    const double turn = (b[2] - b[0] * h[2] / h[0] - b_along * across / second) / third;
    const double along = (b_along - across * turn) / second;
    const double down = (b[0] - h[1] * along - h[2] * turn) / h[0];
    pose->last_step = Kokkos::hypot(down, along) + Kokkos::fabs(turn);
    const double part = longest / larger(pose->last_step, double{longest});
    const double angle = part * turn / geometry.radius();
    Motion& motion = pose->motion;
    const Shift shift{motion.shift.row + part * down, motion.shift.col + part * along};
    motion = {{shift.row + angle * shift.col, shift.col - angle * shift.row},
              motion.degrees - angle * 180 / std::numbers::pi};
    pose->map = geometry.map_of(motion);
  }
};

}  // namespace kopix::detail
