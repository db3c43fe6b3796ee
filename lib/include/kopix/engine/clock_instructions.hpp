#pragma once

#include <chrono>
#include <cstdint>

#include <kopix/engine/instructions.hpp>

namespace kopix::detail {

/// Since some moment in the past, which differs between a host and its GPU.
KOPIX_INLINE std::uint64_t nanoseconds_now() {
#ifdef __CUDA_ARCH__
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#else
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

}  // namespace kopix::detail
