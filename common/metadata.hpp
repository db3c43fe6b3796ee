#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What a file says of its pixels. A reader fills it in, and a writer gets it as it holds for the result.

namespace kopix {

struct Contents;

/// The distance from one pixel or frame to the next.
struct Spacing {
  /// Finite, and above 0.
  double size = 1;
  /// As the file spells it, in UTF-8. Between frames it may be a time.
  std::string unit;

  friend bool operator==(const Spacing&, const Spacing&) = default;
};

/// The size of a unit of length, in any of its usual spellings. Nothing for any other text.
std::optional<double> metres_in(std::string_view unit);

/// Whether a unit of values counts something, so that it holds for their sums too.
bool is_count(std::string_view unit);

/// When and how long the frames of one file were exposed.
struct Take {
  std::int64_t frames = 1;
  /// Of each frame.
  std::optional<double> seconds = {};
  /// Of the first frame, in ISO 8601. Empty if it is not stated.
  std::string start = {};
  /// How many exposures went into each frame.
  std::optional<std::int64_t> combined = {};
  /// Whether the frames are planes of one exposure, as in a spectral cube.
  bool is_one_exposure = false;
};

/// What the channels' values mean to a viewer. Alpha is apart from this.
enum class Colours : std::uint8_t {
  /// Three or four channels then pass for RGB.
  unstated,
  rgb,
  /// Measurements of their own, such as the stains of a specimen.
  separate,
  white_is_zero,
  cmyk,
};

/// What only files of one format hold, such as FITS cards. It stays as it was read, and a writer of that
/// format brings it up to date from the result's Changes.
struct NativeMetadata {
  virtual ~NativeMetadata() = default;
};

struct Metadata {
  std::optional<Spacing> frame_spacing;
  /// From one row to the next, which is a pixel's height.
  std::optional<Spacing> row_spacing;
  std::optional<Spacing> col_spacing;
  /// Of the pixels' values. Empty if it is not stated.
  std::string unit;
  Colours colours = Colours::unstated;
  /// How a viewer turns the stored rows, as TIFF and Exif number it: 1 to 8.
  int orientation = 1;
  /// One for each channel, or none.
  std::vector<std::string> channel_names;
  /// The rotation of a scan in degrees, along the frames, the rows and the columns: one for each index, or
  /// none. Projections have it along the frames, and sinograms along the rows.
  std::array<std::vector<double>, 3> angles;
  /// One for each file, or none. A writer gets at most one, for its whole result.
  std::vector<Take> takes;
  /// The commands that made the file, oldest first. Those that `native` holds are not repeated here.
  std::vector<std::string> history;
  std::shared_ptr<const NativeMetadata> native;
  /// Of a series: opens the file that holds a frame, and gives its contents and the number of its first.
  std::function<std::pair<Contents, std::int64_t>(std::int64_t frame)> file_of;

  /// Null if the input had another format.
  template <class Native>
  [[nodiscard]] const Native* native_as() const {
    return dynamic_cast<const Native*>(native.get());
  }
};

/// That of a file which says nothing.
const std::shared_ptr<const Metadata>& no_metadata();

}  // namespace kopix
