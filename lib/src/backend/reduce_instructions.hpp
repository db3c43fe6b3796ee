#pragma once

#include <kopix/detail/backend/instructions.hpp>

// The device instructions for counting and selection. Each has a portable version with the same result.

namespace kopix::detail {

/// Adds 1 to counts[bin * stride] in the team's scratch, if `wanted`. If not, a GPU may add 1 to the spare
/// bin, which costs less than a branch. On a host a team is one thread, and needs no atomic.
template <class Count>
KOPIX_INLINE void count_in_scratch_if(bool wanted, Count* counts, int stride, int bin,
                                      [[maybe_unused]] int spare) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Count) == 4) {
    atomicAdd(counts + (wanted ? bin : spare) * stride, 1U);
  } else if (wanted) {
    // The scratch has no atomic addition of 64 bits, so this carries from the low word to the high.
    auto* const words = reinterpret_cast<std::uint32_t*>(counts + bin * stride);
    if (atomicAdd(words, 1U) == ~0U) atomicAdd(words + 1, 1U);
  }
#else
  if (wanted) ++counts[bin * stride];
#endif
}

/// Whether a condition holds in any lane of the team. It is also a barrier, so all lanes must call it.
KOPIX_INLINE bool any_in_team(bool condition) {
#ifdef __CUDA_ARCH__
  return __syncthreads_or(condition) != 0;
#else
  return condition;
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
