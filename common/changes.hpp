#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kopix/shape.hpp>

// What steps have done to a stack since it was read. An output's metadata is brought up to date from this.

namespace kopix {

struct Contents;

/// Item i of a result is item first + step * i of its input. The step may be negative.
struct Stride {
  std::int64_t first = 0;
  std::int64_t step = 1;

  [[nodiscard]] std::int64_t at(std::int64_t index) const { return first + step * index; }
  [[nodiscard]] Stride then(const Stride& later) const { return {at(later.first), step * later.step}; }
  friend bool operator==(const Stride&, const Stride&) = default;
};

/// A pixel of a result lies at matrix * (row, column) + offset in its input. Both count from 0, and whole
/// numbers are the centres of pixels.
struct PixelMap {
  using Point = std::array<double, 2>;

  std::array<Point, 2> matrix{{{1, 0}, {0, 1}}};
  Point offset{};

  /// For pixels that are this many times as tall and as wide, and start at the same corner.
  static PixelMap scaling(double rows, double cols);

  [[nodiscard]] Point at(const Point& pixel) const;
  [[nodiscard]] PixelMap then(const PixelMap& later) const;
  friend bool operator==(const PixelMap&, const PixelMap&) = default;
};

/// What is left of the input's values. Each keeps less than the one before, so the greatest of a job holds.
enum class Values : std::uint8_t {
  /// Each is one of the input's, perhaps in another type.
  same,
  /// They have the input's unit, as after a blur or the subtraction of a dark.
  same_unit,
  /// They are sums over pixels or frames, so a unit of counts holds, and one of a rate or a density does not.
  summed,
  rescaled,
};

/// How one frame was made of many.
enum class Joining : std::uint8_t { none, sum, mean, other };

/// Each frame of a result is made of `count` of the input's.
struct FrameBins {
  /// One binning, of frames that lay `step` apart in the input.
  struct Level {
    std::int64_t count;
    std::int64_t step;
  };

  std::int64_t count = 1;
  /// Whether it is their sum, and not their mean.
  bool are_sums = false;
  /// In the order of the steps.
  std::vector<Level> levels = {};

  /// How far one of a bin's frames lies from its first.
  [[nodiscard]] std::int64_t offset(std::int64_t member) const;
  /// The same for the middle of a bin.
  [[nodiscard]] double centre() const { return static_cast<double>(offset(count - 1)) / 2; }
};

struct Changes {
  /// Of the stack as it was read.
  Shape original = {};
  /// If frames and rows have changed places: the stack just before that. All else here then counts from the
  /// swapped stack, as if that had been read.
  std::shared_ptr<const Contents> before_swap = {};
  /// Nothing if pixels have no place in the input, as in a spectrum, or none that a matrix gives.
  std::optional<PixelMap> pixels = PixelMap{};
  /// Nothing if the frames are not evenly spaced in the input. Of a joined frame, those that went into it.
  std::optional<Stride> frames = Stride{};
  /// The input's frames in that case, if they are known.
  std::shared_ptr<const std::vector<std::int64_t>> listed_frames = {};
  /// If frames were binned, `frames` gives the first of each bin.
  FrameBins bins = {};
  Stride channels = {};
  Values values = Values::same;
  /// Whether most pixels are made of their neighbours too, which ends a mosaic of colour filters.
  bool mixes_neighbours = false;
  /// Whether the pixels were binned or resized, and so cover the area between their centres. A crop with a
  /// step only spaces them further apart.
  bool is_resampled = false;
  /// Whether all frames were scaled to the level of the first, and so to its exposure.
  bool is_normalised = false;
  Joining joining = Joining::none;
  std::int64_t joined_frames = 0;
  /// The input's frame onto which the others were shifted, so that its coordinates hold for all.
  std::optional<std::int64_t> reference = {};
  /// The command that does all this, for the output's history. Empty if there is none.
  std::string command = {};

  /// The number in the input of a frame of the result.
  [[nodiscard]] std::int64_t input_frame(std::int64_t frame) const;
};

}  // namespace kopix
