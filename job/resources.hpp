#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/workers.hpp"
#include "job/memory/budget.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::job {

/// Is told how many bytes of one pass over the input are done, and is destroyed when the pass ends.
using Watcher = std::function<void(std::int64_t done_bytes)>;

/// What a job has to work with.
struct Resources {
  const Ranks& ranks;
  Budget memory;
  /// Those of the input and the output. Never null.
  std::shared_ptr<Workers> workers = std::make_shared<Workers>();
  /// Makes the watcher of a pass, if anybody watches.
  Watcher (*watch)(std::int64_t total_bytes) = nullptr;
  /// Runs its argument, and gives the labels of the kernels that it launched. Null if nobody asks.
  std::vector<std::string> (*kernels_of)(const std::function<void()>&) = nullptr;

  [[nodiscard]] bool explains() const { return kernels_of != nullptr; }
  /// Gives the workers the memory that a job has no use for.
  void leave_rest_to_workers(std::int64_t job_bytes) const { workers->allow(memory.rest_after(job_bytes)); }
  /// The frames that it takes for one read of the input to keep all workers busy.
  [[nodiscard]] std::int64_t busy_frames(const Contents& input) const {
    return std::max<std::int64_t>(pieces_for(workers->threads() * input.task_bytes, input.frame_bytes()), 1);
  }
};

}  // namespace kopix::job
