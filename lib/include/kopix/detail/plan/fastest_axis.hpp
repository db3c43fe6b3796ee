#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// Elements from one index of an axis to the next. An axis that has only one, or repeats it, counts as
/// endlessly far.
inline std::int64_t distance_along(const Region& region, int axis) {
  const bool varies = region.extents[axis] > 1 && region.strides[axis] != 0;
  return varies ? std::abs(region.strides[axis]) : std::numeric_limits<std::int64_t>::max();
}

/// The axis along which neighbouring threads should go.
inline int fastest_axis(const Region& region) {
  return std::ranges::min({col_axis, channel_axis, row_axis, frame_axis}, {},
                          [&](int axis) { return distance_along(region, axis); });
}

}  // namespace kopix::detail
