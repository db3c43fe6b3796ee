#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <kopix/options/border.hpp>

namespace kopix {

inline constexpr std::int64_t max_median_size = 255;

struct MedianOptions {
  /// The side of the window, which is odd.
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct DespeckleOptions {
  /// A pixel that lies further than this from its median is replaced.
  double threshold = 0.0;
  std::int64_t size = 3;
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

void check_median_size(std::string_view operation, std::int64_t size);
void check_threshold(double threshold);

}  // namespace detail
}  // namespace kopix
