#pragma once

#include <string_view>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/window/patches.hpp>

#include "engine/window/window.hpp"

namespace kopix::detail {

/// As run_window, for a functor whose slivers run down the columns of `source`, in whatever layout.
///
/// If the fastest axes of source and destination differ, threads that follow one image scatter their accesses
/// to the other. A warp then takes a few neighbours in the destination by a few in the source.
template <class Exec, class Functor>
void run_window_over(const Exec& exec, std::string_view operation, const Region& source,
                     const Region& destination, const Functor& functor) {
  // Eight elements of f32 fill a sector.
  constexpr int sector_bits = 3;
  const PerAxis grid = sliver_grid(destination, Functor::tuning.length);
  const int along = fastest_axis(destination);
  const bool crossed = destination.extents[channel_axis] == 1 && along != fastest_axis(source) &&
                       grid[along] >= 1 << sector_bits;
  run_patches(exec, operation, destination,
              crossed ? Patch(grid, source).widen({along}, sector_bits) : Patch(grid, destination), functor);
}

}  // namespace kopix::detail
