#pragma once

#include <kopix/detail/window/device_image.hpp>

#include "ops/registration/registration_peaks.hpp"

// In a field of stars the brightest outweighs the rest, and gives a good peak on the brightest of any other
// field. So a match is checked by counting: of the stars that one picture clearly has, the other must show
// most.

namespace kopix::detail {

/// Looks at one frame of features, in which noise has a sigma of about 0.045, and a defect is at most 0.25.
class StarFinder {
 public:
  static constexpr int reach = 5;

  /// A row's pixels are neighbours in memory.
  KOPIX_INLINE StarFinder(const float* pixel, std::int64_t row_stride)
      : m_pixel(pixel), m_row_stride(row_stride) {}

  /// Whether this is the top of a spot that stands far above the noise round it.
  [[nodiscard]] KOPIX_INLINE bool is_clear() const {
    constexpr float least = 0.26F;
    const float top = at(0, 0);
    if (!(top - at(0, reach) > least / 2)) return false;
    // A bright star's top is flat, and must count once.
    KOPIX_UNROLL
    for (int distance = 1; distance < reach - 1; ++distance) {
      // Some thread of a warp nearly always goes on, so a branch for each pixel would only keep the loads
      // apart.
      int higher = 0;
      KOPIX_UNROLL_ON_DEVICE
      for (int aside = -distance; aside < distance; ++aside) {
        higher += int{top <= at(-distance, aside)} + int{top < at(distance, -aside)} +
                  int{top <= at(-aside, -distance)} + int{top < at(aside, distance)};
      }
      if (higher > 0) return false;
    }
    const Spot found = spot();
    return found.height > larger(float{least}, 2.5F * found.scatter);
  }

  /// How far the pixel stands above those round it. It is NaN near a gap.
  [[nodiscard]] KOPIX_INLINE float height() const { return spot().height; }

 private:
  struct Spot {
    float height;
    /// The range of the pixels round it.
    float scatter;
  };

  [[nodiscard]] KOPIX_INLINE float at(int down, int along) const {
    return m_pixel[down * m_row_stride + along];
  }

  [[nodiscard]] KOPIX_INLINE Spot spot() const {
    const float ring[] = {at(0, reach), at(0, -reach), at(reach, 0), at(-reach, 0),
                          at(4, 4),     at(4, -4),     at(-4, 4),    at(-4, -4)};
    float sum = 0;
    float low = ring[0];
    float high = ring[0];
    for (const float value : ring) {
      sum += value;
      low = smaller(low, value);
      high = larger(high, value);
    }
    return {(at(0, 0) + at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 5 - sum / 8, high - low};
  }

  const float* m_pixel;
  std::int64_t m_row_stride;
};

/// Each thread takes a few rows of one column of a frame, and the pixels of the reference on which they land.
struct CountStars {
  static constexpr int rows = 8;

  DeviceImage frames;
  DeviceImage reference;
  Shape shape;
  const Shift* shifts;
  Match* matches;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const std::int64_t frame = at[frame_axis];
    const auto down = static_cast<std::int64_t>(Kokkos::round(shifts[frame].row));
    const auto along = static_cast<std::int64_t>(Kokkos::round(shifts[frame].col));
    const auto overlaps = [](std::int64_t index, std::int64_t shift, std::int64_t length) {
      return smaller(index, index + shift) >= StarFinder::reach &&
             larger(index, index + shift) < length - StarFinder::reach;
    };
    if (!overlaps(at[col_axis], along, shape.cols)) return;
    for (std::int64_t row = rows * at[row_axis]; row < rows * (at[row_axis] + 1); ++row) {
      if (!overlaps(row, down, shape.rows)) continue;
      const StarFinder own = finder_at(frames, {frame, row, at[col_axis], 0});
      const StarFinder other = finder_at(reference, {0, row + down, at[col_axis] + along, 0});
      if (own.is_clear()) count(other, matches[frame].stars[0]);
      if (other.is_clear()) count(own, matches[frame].stars[1]);
    }
  }

  KOPIX_INLINE static StarFinder finder_at(const DeviceImage& features, const Indices& at) {
    return {static_cast<const float*>(features.operand.data) + features.offset(at), features.row};
  }

  KOPIX_INLINE static void count(const StarFinder& counterpart, StarCounts& counts) {
    // A gap, or the empty corner of a turned frame, tells nothing either way.
    const float height = counterpart.height();
    if (!Kokkos::isnan(height)) Kokkos::atomic_inc(height < 0.08F ? &counts.missing : &counts.found);
  }
};

/// Gives each frame its quality, and a shift of NaN if that is too low.
struct JudgeMatch {
  const Match* matches;
  double pixels;
  double min_quality;
  Shift* shifts;
  /// These two may be null. The second gets the number of stars that both pictures have.
  double* qualities;
  int* shared_stars;

  KOPIX_INLINE void operator()(int frame) const {
    // Noise passes for a star in about one pixel of a million.
    const double by_chance = 3e-6 * pixels;
    const auto share_of = [&](const StarCounts& counts) {
      const double missing = counts.missing - by_chance;
      return missing < 0.5 || counts.found + missing < 1.5 ? 1 : counts.found / (counts.found + missing);
    };
    // The fainter picture's stars should all be in the other. Cosmic rays may take the place of some.
    const Match& match = matches[frame];
    const double part = smaller(larger(share_of(match.stars[0]), share_of(match.stars[1])) / 0.6, 1.0);
    const double quality = FitPeaks::in_thousandths(match.quality * part * part);
    if (qualities != nullptr) qualities[frame] = quality;
    if (shared_stars != nullptr) shared_stars[frame] = smaller(match.stars[0].found, match.stars[1].found);
    // A blank frame keeps its shift of 0 despite its quality, since shifting it would change nothing.
    if (quality < min_quality && !match.is_blank) shifts[frame] = {not_a_number, not_a_number};
  }
};

}  // namespace kopix::detail
