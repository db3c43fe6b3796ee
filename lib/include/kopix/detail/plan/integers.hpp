#pragma once

#include <bit>
#include <cstdint>

#include <kopix/detail/config.hpp>
#include <kopix/detail/region.hpp>

namespace kopix::detail {

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

constexpr std::int64_t positive_remainder(std::int64_t value, std::int64_t modulus) {
  return (value % modulus + modulus) % modulus;
}

/// The region's address counted in its own elements: what alignment to packs depends on.
inline std::int64_t element_address(const Region& region) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(region.data) >>
                                   std::countr_zero(static_cast<unsigned>(size_of(region.type))));
}

/// Whether all places along an axis have the same alignment to packs of that length.
inline bool keeps_alignment(const Region& region, int axis, int pack) {
  return region.extents[axis] == 1 || region.strides[axis] % pack == 0;
}

/// Launches stay below this many work items, so that kernels can split their index in 32 bits.
inline constexpr std::int64_t max_work_items = std::int64_t{1} << 30;

/// A vector is the aligned unit in which the relayout and stencil kernels fill their scratch.
inline constexpr int vector_bytes = 16;

/// The threads of a GPU that issue an instruction together.
inline constexpr int warp_lanes = KOPIX_WARP_LANES;

/// A misaligned pack of 1- or 2-byte elements is read as whole words, which reach up to this many bytes past
/// its ends. Such packs keep that far from the ends of a row.
inline constexpr int word_overreach = 4;

}  // namespace kopix::detail
