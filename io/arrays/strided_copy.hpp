#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kopix::io {

/// Copies `count` items of `size` bytes. The steps are in bytes too.
inline void copy_strided(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                         std::int64_t count, std::int64_t size) {
  const auto copy = [&](std::size_t bytes) {
    for (std::int64_t item = 0; item < count; ++item)
      std::memcpy(to + item * to_step, from + item * from_step, bytes);
  };
  // A size that the compiler knows takes one instruction, and any other a call.
  if (size == 1) return copy(1);
  if (size == 2) return copy(2);
  if (size == 4) return copy(4);
  copy(size);
}

}  // namespace kopix::io
