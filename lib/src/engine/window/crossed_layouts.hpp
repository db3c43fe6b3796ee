#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include <kopix/detail/plan/fastest_axis.hpp>

#include "engine/window/window.hpp"

// If the fastest axes of source and destination differ, threads that follow one image scatter their accesses
// to the other. A warp then takes a patch: a few neighbours in the destination by a few in the source.

namespace kopix::detail {

/// Splits one axis of the grid into patches. The grid's channel is then the position within a patch.
template <class Kernel>
struct PatchKernel {
  Kernel kernel;
  /// The axis that is split, or channel_axis for none, and how many slivers lie along it.
  int split;
  std::int64_t extent;

  KOPIX_INLINE void operator()(const Indices& position) const {
    Indices at{position[0], position[1], position[2], position[3]};
    if (split != channel_axis) {
      // Indexing by `split` would move the array from registers to local memory.
      const std::int64_t patch = split == frame_axis ? at[0] : split == row_axis ? at[1] : at[2];
      const std::int64_t index = patch * patch_width + at[channel_axis];
      if (index >= extent) return;
      KOPIX_UNROLL
      for (int axis = 0; axis < channel_axis; ++axis) at[axis] = axis == split ? index : at[axis];
      at[channel_axis] = 0;
    }
    kernel(at);
  }
};

/// As run_window, for a functor whose slivers run down the columns of `source`, in whatever layout.
template <class Exec, class Functor>
void run_window_over(const Exec& exec, std::string_view operation, const Region& source,
                     const Region& destination, const Functor& functor) {
  constexpr int length = Functor::tuning.length;
  Region grid = destination;
  grid.extents[row_axis] = divide_up(destination.extents[row_axis], length);
  const int along = fastest_axis(destination);
  const std::int64_t extent = grid.extents[along];
  const bool crossed = destination.extents[channel_axis] == 1 && along != fastest_axis(source) &&
                       along != channel_axis && extent >= patch_width;
  if (crossed) {
    // The grid's strides only order its axes.
    std::array order{frame_axis, row_axis, col_axis};
    std::ranges::sort(order, {}, [&](int axis) { return distance_along(source, axis); });
    for (int place = 0; place < channel_axis; ++place) grid.strides[order.at(place)] = place + 1;
    grid.extents[along] = divide_up(extent, patch_width);
    grid.extents[channel_axis] = patch_width;
    grid.strides[channel_axis] = 0;
  }
  using Kernel = WindowKernel<row_axis, length, 1, Functor>;
  for_each_position<Functor::tuning.blocks>(
      exec, operation, grid, {},
      PatchKernel<Kernel>{{functor, DeviceImage(destination), destination.extents[row_axis]},
                          crossed ? along : channel_axis,
                          extent});
}

}  // namespace kopix::detail
