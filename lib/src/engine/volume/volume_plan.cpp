#include "engine/volume/volume_plan.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <utility>

#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {

FilterSpec in_volume_order(FilterSpec spec) {
  // Of the axes up to `last`, the one along which an image's elements lie closest.
  const auto closest = [&](const Region& image, int last) {
    const auto distance = [&](int axis) {
      const bool varies = spec.sources[0].extents[axis] > 1 && image.strides[axis] != 0;
      return varies ? std::abs(image.strides[axis]) : std::numeric_limits<std::int64_t>::max();
    };
    int best = last;
    for (int axis = last - 1; axis >= frame_axis; --axis)
      best = distance(axis) < distance(best) ? axis : best;
    return best;
  };
  const int fastest = closest(spec.destination, col_axis);
  spec = swapped(std::move(spec), col_axis, fastest);
  const int of_source = closest(spec.sources[0], col_axis);
  const int next = of_source == col_axis ? closest(spec.destination, row_axis) : of_source;
  return swapped(std::move(spec), row_axis, next);
}

std::int64_t planes_per_segment(std::int64_t planes, std::int64_t halo, std::int64_t tiles,
                                std::int64_t resident) {
  // Teams run in waves, and a wave lasts as long as one segment.
  const auto time = [&](std::int64_t length) {
    return divide_up(tiles * divide_up(planes, length), resident) * (length + halo);
  };
  std::int64_t best = planes;
  for (std::int64_t segments = 2; segments <= std::min(planes, 4 * divide_up(resident, tiles) + 4);
       ++segments) {
    const std::int64_t length = divide_up(planes, segments);
    if (time(length) < time(best)) best = length;
  }
  return best;
}

}  // namespace kopix::detail
