#pragma once

#include <cstdint>

namespace kopix::cli {

/// How many pieces of `length` hold `count` items.
constexpr std::int64_t pieces_for(std::int64_t count, std::int64_t length) {
  return (count + length - 1) / length;
}

}  // namespace kopix::cli
