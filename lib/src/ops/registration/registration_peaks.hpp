#pragma once

#include <cstdint>

#include <kopix/options/resample.hpp>

#include "engine/reduce/reduce.hpp"
#include "ops/registration/registration_features.hpp"

// Finds the peak of each frame's correlation with the reference, and how well it stands out.

namespace kopix::detail {

/// Of the stars of one picture: how many the other has, and how many it lacks.
struct StarCounts {
  int found;
  int missing;
};

/// The state of one frame that is carried from round to round.
struct Match {
  /// How much of the reference's noise the frame has too, from 0 to 1.
  float shared_noise;
  Shift first_shift;
  double first_quality;
  /// Where the last round had its window, and how far from there it found the peak.
  Shift window;
  Shift step;
  /// After the last round.
  double quality;
  bool is_blank;
  /// Of the frame, and of the reference.
  StarCounts stars[2];
};

/// The frames' correlations, which are periodic. Noise that a frame shares with the reference, as from a
/// detector's fixed pattern or from one dark subtracted from both, adds a peak at no shift. Its shape is
/// known from the reference, and is subtracted.
struct Correlations {
  const float* data;
  const float* noise_peak;
  std::int64_t frame_stride;
  std::int64_t row_stride;
  int rows;
  int cols;

  /// The row and column may lie up to one period outside the frame.
  [[nodiscard]] KOPIX_INLINE std::int64_t offset(int row, int col) const {
    const auto wrapped = [](int index, int length) {
      return index < 0 ? index + length : index >= length ? index - length : index;
    };
    return wrapped(row, rows) * row_stride + wrapped(col, cols);
  }

  [[nodiscard]] KOPIX_INLINE float value(int frame, float shared_noise, std::int64_t offset) const {
    return data[frame * frame_stride + offset] - shared_noise * noise_peak[offset];
  }
};

/// Measures how much noise each frame shares with the reference. The peak of that noise is sharper than any
/// that a picture gives, so a sixth-order finite difference at a shift of 0 responds to little else.
struct MeasureSharedNoise {
  Correlations correlations;
  /// Null unless the noise is to be left in for frames that have hardly moved.
  const Shift* shifts;
  Match* matches;

  KOPIX_INLINE void operator()(int frame) const {
    constexpr int reach = 3;
    const double sixth_difference[] = {-1, 6, -15, 20, -15, 6, -1};
    const int reach_down = correlations.rows > 2 * reach ? reach : 0;
    const int reach_along = correlations.cols > 2 * reach ? reach : 0;
    double of_frame = 0;
    double of_noise = 0;
    for (int row = -reach_down; row <= reach_down; ++row) {
      for (int col = -reach_along; col <= reach_along; ++col) {
        const double weight = sixth_difference[reach + row] * sixth_difference[reach + col];
        of_frame += weight * correlations.value(frame, 0, correlations.offset(row, col));
        of_noise += weight * correlations.noise_peak[correlations.offset(row, col)];
      }
    }
    const bool left_in = shifts != nullptr && Kokkos::hypot(shifts[frame].row, shifts[frame].col) < 2;
    matches[frame].shared_noise =
        left_in || !(of_noise > 0) ? 0 : static_cast<float>(Kokkos::clamp(of_frame / of_noise, 0.0, 1.0));
  }
};

/// The two highest local maxima above 0, and the place of the first.
struct TwoPeaks {
  float highest = 0;
  float second = 0;
  int row = 0;
  int col = 0;

  /// Of equal peaks the first in memory wins, so that no result depends on the order of merging.
  KOPIX_INLINE static TwoPeaks merged(const TwoPeaks& a, const TwoPeaks& b) {
    const bool b_is_earlier = b.row < a.row || (b.row == a.row && b.col < a.col);
    TwoPeaks both = b.highest > a.highest || (b.highest == a.highest && b_is_earlier) ? b : a;
    both.second = larger(smaller(a.highest, b.highest), larger(a.second, b.second));
    return both;
  }
};

/// A team searches one tile. Each thread finds the highest value in a few rows of one column, and tests
/// whether that is a local maximum only if it is high enough to be one of the two peaks.
struct SearchTiles {
  static constexpr int tile_rows = 128;
  static constexpr int tile_cols = 256;

  Correlations correlations;
  const Match* matches;
  FastDivisor tiles_along;
  FastDivisor tiles_down;
  TwoPeaks* peaks;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    constexpr int run = 16;
    const Division along = tiles_along.divide(team.number());
    const Division down = tiles_down.divide(along.quotient);
    const int frame = down.quotient;
    const float shared = matches[frame].shared_noise;
    const int end_row = smaller((down.remainder + 1) * tile_rows, correlations.rows);
    const int end_col = smaller((along.remainder + 1) * tile_cols, correlations.cols);
    TwoPeaks found;
    for (int top = down.remainder * tile_rows; top < end_row; top += run) {
      for (int col = along.remainder * tile_cols + team.lane(); col < end_col; col += Team::threads) {
        TwoPeaks best{.col = col};
        KOPIX_UNROLL
        for (int i = 0; i < run; ++i) {
          const int row = smaller(top + i, end_row - 1);
          const float value = correlations.value(frame, shared, row * correlations.row_stride + col);
          if (value > best.highest) best = {value, 0, row, col};
        }
        if (best.highest > found.second && is_local_maximum(frame, shared, best))
          found = TwoPeaks::merged(found, best);
      }
    }
    found = merged_over(team, {Team::threads}, found,
                        [](const TwoPeaks& a, const TwoPeaks& b) { return TwoPeaks::merged(a, b); });
    if (team.lane() == 0) peaks[team.number()] = found;
  }

  /// Of two equal neighbours, as a shift of half a pixel gives, only the first counts.
  [[nodiscard]] KOPIX_INLINE bool is_local_maximum(int frame, float shared, const TwoPeaks& peak) const {
    const std::int64_t own = correlations.offset(peak.row, peak.col);
    bool highest = true;
    KOPIX_UNROLL
    for (int i = 0; i < 9; ++i) {
      const std::int64_t next = correlations.offset(peak.row + i / 3 - 1, peak.col + i % 3 - 1);
      const float value = correlations.value(frame, shared, next);
      highest &= next < own ? value < peak.highest : value <= peak.highest;
    }
    return highest;
  }
};

/// A team merges the tiles of a frame, and gives its shift and, in the last round, its quality.
struct FitPeaks {
  Correlations correlations;
  const TwoPeaks* peaks;
  int tiles;
  /// The height of the reference's peak with itself, without its noise.
  double expected_height;
  double reference_roughness;
  std::int64_t round;
  std::int64_t rounds;
  const FrameLevels* levels;
  Match* matches;
  Shift* shifts;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const int frame = team.number();
    TwoPeaks found;
    for (int tile = team.lane(); tile < tiles; tile += Team::threads)
      found = TwoPeaks::merged(found, peaks[std::int64_t{frame} * tiles + tile]);
    found = merged_over(team, {Team::threads}, found,
                        [](const TwoPeaks& a, const TwoPeaks& b) { return TwoPeaks::merged(a, b); });
    if (team.lane() != 0) return;

    Match& match = matches[frame];
    if (round == 0) match.window = match.step = {};
    Shift shift = found.highest > 0 ? fitted(frame, found) : Shift{};
    double quality = quality_of(found, levels[frame].roughness);
    if (round == 0) {
      match.first_shift = shift;
      match.first_quality = quality;
    } else {
      shift = extrapolated(match, shifts[frame], shift);
    }
    shifts[frame] = {in_thousandths(shift.row), in_thousandths(shift.col)};
    if (round + 1 < rounds) return;
    // If the first round found the same peak, the better quality counts. Its whitening filter suits sharp
    // features, and the later rounds' filter suits broad ones.
    if (Kokkos::hypot(shift.row - match.first_shift.row, shift.col - match.first_shift.col) < 2)
      quality = larger(quality, match.first_quality);
    // A shift that still changes in the fourth round or later has not converged.
    if (round >= 3 && Kokkos::hypot(match.step.row, match.step.col) > 0.5) quality = 0;
    match.quality = quality;
    match.is_blank = found.highest == 0 && levels[frame].rough_pixels == 0;
    match.stars[0] = match.stars[1] = {};
  }

  /// With broad features, the peak moves only a fraction of the way from the window's position to the true
  /// shift. Two rounds with the same filter give that fraction, as in the secant method, and the step is
  /// scaled up by it.
  [[nodiscard]] KOPIX_INLINE Shift extrapolated(Match& match, const Shift& window, const Shift& peak) const {
    constexpr double least_part = 0.1;
    const Shift step{peak.row - window.row, peak.col - window.col};
    const Shift moved{window.row - match.window.row, window.col - match.window.col};
    const double squared = moved.row * moved.row + moved.col * moved.col;
    double part = 1;
    if (round > 1 && squared > 1e-4) {
      part = ((match.step.row - step.row) * moved.row + (match.step.col - step.col) * moved.col) / squared;
      part = part > 0 ? Kokkos::clamp(part, least_part, 1.0) : 1;
    }
    match.window = window;
    match.step = step;
    return {window.row + step.row / part, window.col + step.col / part};
  }

  /// The quality is low if a second peak is nearly as high, or if the peak is lower than the reference's own,
  /// since a false match aligns only some of the features. The square root softens the penalty for a frame
  /// that is merely fainter. Features are in units of their frame's roughness, so the height is scaled up for
  /// a noisier frame.
  [[nodiscard]] KOPIX_INLINE double quality_of(const TwoPeaks& found, double roughness) const {
    if (!(found.highest > 0)) return 0;
    const double height = found.highest * larger(roughness / reference_roughness, 1.0);
    return in_thousandths((1 - found.second / found.highest) *
                          Kokkos::sqrt(height < expected_height ? height / expected_height : 1));
  }

  /// Fits a Gaussian to the nine values round the peak, or a paraboloid if one is not positive.
  [[nodiscard]] KOPIX_INLINE Shift fitted(int frame, const TwoPeaks& peak) const {
    double near[3][3];
    bool positive = true;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        near[i][j] = correlations.value(frame, matches[frame].shared_noise,
                                        correlations.offset(peak.row + i - 1, peak.col + j - 1));
        positive = positive && near[i][j] > 0;
      }
    }
    for (auto& row : near) {
      for (double& value : row) value = positive ? Kokkos::log(value) : value;
    }
    const double slope_down = (near[2][1] - near[0][1]) / 2;
    const double slope_along = (near[1][2] - near[1][0]) / 2;
    const double bend_down = 2 * near[1][1] - near[2][1] - near[0][1];
    const double bend_along = 2 * near[1][1] - near[1][2] - near[1][0];
    const double twist = (near[0][2] + near[2][0] - near[0][0] - near[2][2]) / 4;
    const double determinant = bend_down * bend_along - twist * twist;
    double down = (slope_down * bend_along - slope_along * twist) / determinant;
    double along = (slope_along * bend_down - slope_down * twist) / determinant;
    // On a ridge, such as a single row gives, each axis is fitted alone.
    if (!(determinant > 0 && Kokkos::fabs(down) <= 1 && Kokkos::fabs(along) <= 1)) {
      down = bend_down > 0 ? slope_down / bend_down : 0;
      along = bend_along > 0 ? slope_along / bend_along : 0;
    }
    return {undoing(peak.row, down, correlations.rows), undoing(peak.col, along, correlations.cols)};
  }

  /// The shift that undoes a peak at `index` + `fraction`. Indices past the middle stand for negative ones.
  KOPIX_INLINE static double undoing(int index, double fraction, int length) {
    return -((index > length / 2 ? index - length : index) + fraction);
  }

  /// Rounding gives the reference itself a shift of exactly 0, and adding 0 changes -0 to +0.
  KOPIX_INLINE static double in_thousandths(double value) { return 0 + Kokkos::round(1000 * value) / 1000; }
};

}  // namespace kopix::detail
