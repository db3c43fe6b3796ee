#pragma once

#include <cstdint>
#include <functional>

#include "job/memory.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// Is told how many bytes of one pass over the input are done, and is destroyed when the pass ends.
using Watcher = std::function<void(std::int64_t done_bytes)>;

/// What a command has to work with.
struct Resources {
  const Ranks& ranks;
  Budget memory;
  /// Makes the watcher of a pass, if anybody watches.
  Watcher (*watch)(std::int64_t total_bytes) = nullptr;
};

}  // namespace kopix::cli
