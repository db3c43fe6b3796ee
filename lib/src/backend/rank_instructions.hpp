#pragma once

#include <bit>

#include <kopix/detail/backend/instructions.hpp>

// The device instructions for median filters. Each has a portable version with the same result.

namespace kopix::detail {

KOPIX_INLINE int count_bits(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#elif defined(__x86_64__) && !defined(__POPCNT__)
  // Without the instruction, std::popcount is a call into the compiler's library.
  bits -= bits >> 1U & 0x5555'5555'5555'5555U;
  bits = (bits & 0x3333'3333'3333'3333U) + (bits >> 2U & 0x3333'3333'3333'3333U);
  return static_cast<int>(((bits + (bits >> 4U)) & 0x0F0F'0F0F'0F0F'0F0FU) * 0x0101'0101'0101'0101U >> 56U);
#else
  return std::popcount(bits);
#endif
}

/// A word whose lowest `count` bits are set. The count may be negative, or more than 32.
KOPIX_INLINE std::uint32_t low_bits(int count) {
#ifdef __CUDA_ARCH__
  return __funnelshift_lc(~0U, 0U, ::max(count, 0));
#else
  const int from_zero = count < 0 ? 0 : count;
  return static_cast<std::uint32_t>((std::uint64_t{1} << (from_zero < 32 ? from_zero : 32)) - 1);
#endif
}

/// Adds 1 to a count in the team's scratch, and returns what it was. On a host a team is one thread.
KOPIX_INLINE int next_in_scratch(int* count) {
#ifdef __CUDA_ARCH__
  return atomicAdd(count, 1);
#else
  return (*count)++;
#endif
}

/// Raises a number in the team's scratch to at least `value`.
KOPIX_INLINE void raise_in_scratch(int* number, int value) {
#ifdef __CUDA_ARCH__
  atomicMax(number, value);
#else
  if (value > *number) *number = value;
#endif
}

/// True if `condition` is, and perhaps because it holds in another thread of the warp. It chooses between a
/// general path and a shortcut with the same result, since a divided warp would run both.
KOPIX_INLINE bool here_or_nearby(bool condition) {
#ifdef __CUDA_ARCH__
  return __any_sync(__activemask(), condition);
#else
  return condition;
#endif
}

}  // namespace kopix::detail
