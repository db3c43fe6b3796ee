#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <kopix/options/border.hpp>
#include <kopix/options/weights.hpp>

namespace kopix {

inline constexpr std::int64_t max_median_size = 255;
/// The most pixels in a window that is longer than 1 along all three axes: a cube of 11 has 1331.
inline constexpr std::int64_t max_median_volume = 2048;

struct MedianOptions {
  /// The side of the window, which is odd.
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
  /// The window's length along a row or down a column, used in place of `size`.
  std::optional<std::int64_t> horizontal = {};
  std::optional<std::int64_t> vertical = {};
  /// Its length across the frames.
  std::int64_t depth = 1;
};

/// Whether a speck lies above its median or below it.
enum class Specks : std::uint8_t { both, bright, dark };

struct DespeckleOptions {
  /// A pixel that lies further than this from its median is replaced.
  double threshold = 0.0;
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
  std::optional<std::int64_t> horizontal = {};
  std::optional<std::int64_t> vertical = {};
  std::int64_t depth = 1;
  Specks only = Specks::both;
};

/// The most places in the footprint of a rank filter: 64 x 64.
inline constexpr std::int64_t max_rank_footprint = 4096;

struct RankOptions {
  /// 0 takes the least pixel of the window.
  std::int64_t rank = 0;
  /// The side of the window, up to max_median_size. Place size / 2 lies on the pixel.
  std::int64_t size = 3;
  std::optional<std::int64_t> horizontal = {};
  std::optional<std::int64_t> vertical = {};
  std::int64_t depth = 1;
  /// Used in place of the box: the window holds the places that are not 0.
  Weights footprint = {};
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct RepairOptions {
  /// How many pixels away to look for good neighbours.
  std::int64_t radius = 8;
  /// The result where there are none.
  double fill = 0.0;
};

// These throw what the operation would for these options, with no need of an image.
void validate(const MedianOptions& options);
void validate(const DespeckleOptions& options);

namespace detail {

/// How many rows and columns a window has.
struct WindowSize {
  std::int64_t row;
  std::int64_t col;

  bool operator==(const WindowSize&) const = default;
};

/// Throws unless a median can have the window that the options ask for.
WindowSize checked_window(std::string_view operation, const MedianOptions& options);
MedianOptions median_options_of(const DespeckleOptions& options);

/// How far above and below its median a pixel may lie, and stay.
struct Tolerance {
  double above = 0;
  double below = 0;
};

/// Throws unless the threshold is 0 or more.
Tolerance tolerance_of(const DespeckleOptions& options);

}  // namespace detail
}  // namespace kopix
