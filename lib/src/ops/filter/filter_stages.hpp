#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <kopix/options/filter.hpp>
#include <kopix/shape.hpp>

namespace kopix::detail {

/// A filter of frames, and its part of a FilterPlan's workspace. The offsets count f64.
struct FilterStage {
  /// The axis of the source that changes places with its frames.
  int axis;
  /// The taps, and the origin of the part, after that swap.
  FilterOptions options;
  /// The image between two long passes, the sums of a box's tiles, and the vertical and horizontal taps.
  std::int64_t between;
  std::int64_t tile_sums;
  std::int64_t taps;
  std::int64_t end;

  /// What lies from `taps` on. An axis without taps has the tap 1.
  [[nodiscard]] std::vector<double> all_taps() const;
};

/// One stage, or two if all three axes have taps. The first then filters across the frames, into an image at
/// the start of the workspace. There are none for options that need no plan.
std::vector<FilterStage> stages_of(const Shape& source, const FilterOptions& options);

}  // namespace kopix::detail
