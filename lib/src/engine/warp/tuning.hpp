#pragma once

#include <cstddef>

#include <kopix/detail/window/sliver.hpp>

// The numbers that set the speed of warps, measured on an NVIDIA H100. None of them changes a result.

namespace kopix::detail {

/// A thread has the pixels of `rows_at_once` results in flight.
constexpr SliverTuning warp_tuning(int taps, std::size_t value_bytes) {
  return {.length = 16, .blocks = value_bytes == 4 ? 4 : 2, .rows_at_once = taps == 4 ? 1 : 4};
}

/// A block of threads takes 2^6 neighbours in the destination by 4 slivers. Turned by any angle, such a patch
/// uses most of the cache lines that it touches.
inline constexpr int warp_neighbour_bits = 6;
inline constexpr int warp_patch_bits = 8;

}  // namespace kopix::detail
