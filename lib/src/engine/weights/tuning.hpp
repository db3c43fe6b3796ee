#pragma once

#include <array>
#include <cstddef>

#include <kopix/detail/window/sliver.hpp>

// The numbers that set the speed of kernels and footprints, measured on an NVIDIA H100. None of them
// changes a result.

namespace kopix::detail {

/// A sliver takes a column of the kernel in pieces of one of these lengths.
inline constexpr std::array weight_pieces{4, 7, 11};

/// A sliver holds its sums and a piece's pixels in registers.
template <class Exec>
constexpr SliverTuning weighted_tuning(std::size_t value_bytes) {
  if (!is_gpu<Exec>) return {.length = 8};
  return {.length = value_bytes == 4 ? 32 : 16, .blocks = 2};
}

}  // namespace kopix::detail
