#pragma once

#include <cstdint>
#include <string>

#include "job/job.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

namespace kopix::job {

/// A way through a stack. It fits its parts to the memory, and shares them among the ranks.
struct Traversal {
  /// The memory that it takes with one whole frame, or one row of all frames. It throws what `run` would if
  /// even smaller parts are too much.
  std::int64_t (*plain_bytes)(const Job& job, const Resources& resources, Sink* output);
  /// Gives the lines of an explanation.
  std::string (*run)(const Job& job, const Resources& resources, Sink* output);
};

/// For a job without steps, which needs no GPU.
Traversal by_copying();

/// A block of frames at a time, with the halo that the steps need. Each rank takes a range of frames.
Traversal by_blocks();

/// The same band of all frames at a time, for a job of one step. Each rank takes a range of rows. Each band
/// is read before it is written.
Traversal by_bands();

}  // namespace kopix::job
