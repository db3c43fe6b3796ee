#pragma once

#include <cstdint>
#include <optional>

#include <kopix/options/weights.hpp>

namespace kopix {

/// The longest side of a box within a frame that `erode` and `dilate` take without a MorphologyPlan.
inline constexpr std::int64_t max_direct_side = 129;
/// The longest that a plan takes.
inline constexpr std::int64_t max_box_side = 65537;

struct MorphologyOptions {
  /// The side of the box.
  std::int64_t size = 3;
  /// Its length along a row or down a column, used in place of `size`.
  std::optional<std::int64_t> horizontal = {};
  std::optional<std::int64_t> vertical = {};
  /// Its length across the frames.
  std::int64_t depth = 1;
  /// Used in place of the box: the window holds the places that are not 0.
  Weights footprint = {};
  Border border = Border::reflect;
  /// It is rounded and saturated to the source's type. NaN is skipped.
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

/// Throws what a MorphologyPlan would for these options, with no need of an image.
void validate(const MorphologyOptions& options);
/// Whether `erode` and `dilate` take these options only in a MorphologyPlan.
bool needs_plan(const MorphologyOptions& options);

}  // namespace kopix
