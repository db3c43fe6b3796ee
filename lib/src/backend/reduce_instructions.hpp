#pragma once

#include <kopix/detail/backend/instructions.hpp>

// The device instructions for counting and selection. Each has a portable version with the same result.

namespace kopix::detail {

/// Adds 1 to a count in the team's scratch. On a host a team is one thread, and needs no atomic.
KOPIX_INLINE void count_in_scratch(std::uint32_t* count) {
#ifdef __CUDA_ARCH__
  atomicAdd(count, 1U);
#else
  ++*count;
#endif
}

/// Leaves the smaller of each 16-bit half in `first`, and the larger in `second`.
template <bool Signed>
KOPIX_INLINE void order_halves(std::uint32_t& first, std::uint32_t& second) {
  const std::uint32_t a = first;
  const std::uint32_t b = second;
#ifdef __CUDA_ARCH__
  first = Signed ? __vmins2(a, b) : __vminu2(a, b);
  second = Signed ? __vmaxs2(a, b) : __vmaxu2(a, b);
#else
  using Half = std::conditional_t<Signed, std::int16_t, std::uint16_t>;
  const std::uint32_t low = static_cast<Half>(b) < static_cast<Half>(a) ? 0xFFFFU : 0;
  const std::uint32_t high = static_cast<Half>(b >> 16U) < static_cast<Half>(a >> 16U) ? 0xFFFF'0000U : 0;
  first = a ^ ((a ^ b) & (low | high));
  second = a ^ b ^ first;
#endif
}

}  // namespace kopix::detail
