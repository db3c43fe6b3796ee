#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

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

/// The fastest axis first. Ties keep the order of a dense image.
inline std::array<int, axis_count> axes_by_distance(const Region& region) {
  std::array order{channel_axis, col_axis, row_axis, frame_axis};
  std::ranges::sort(order, {}, [&](int axis) { return std::pair(distance_along(region, axis), -axis); });
  return order;
}

/// A region without data, whose strides only put its axes in that order.
inline Region ordered_grid(const PerAxis& extents, const std::array<int, axis_count>& order) {
  Region grid{.extents = extents};
  for (int place = 0; place < axis_count; ++place) grid.strides.at(order.at(place)) = place;
  return grid;
}

}  // namespace kopix::detail
