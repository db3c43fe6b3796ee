#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "job/memory.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::job {

/// Is told how many bytes of one pass over the input are done, and is destroyed when the pass ends.
using Watcher = std::function<void(std::int64_t done_bytes)>;

/// What a job has to work with.
struct Resources {
  const Ranks& ranks;
  Budget memory;
  /// Makes the watcher of a pass, if anybody watches.
  Watcher (*watch)(std::int64_t total_bytes) = nullptr;
  /// Runs its argument, and gives the labels of the kernels that it launched. Null if nobody asks.
  std::vector<std::string> (*kernels_of)(const std::function<void()>&) = nullptr;
};

}  // namespace kopix::job
