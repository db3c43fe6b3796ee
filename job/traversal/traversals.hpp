#pragma once

#include <string>

#include "job/job.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

// The ways through a stack. Each fits its parts to the memory, and shares them among the ranks.

namespace kopix::job {

/// For a job without steps, which needs no GPU.
void copy_frames(const Source& input, const Resources& resources, Sink& output);

/// A block of frames at a time, with the halo that the steps need. Each rank takes a range of frames.
std::string run_by_blocks(const Job& job, const Resources& resources, Sink* output);

/// The same band of all frames at a time. Each rank takes a range of rows.
void run_by_bands(const Job& job, const Resources& resources, Sink& output);

}  // namespace kopix::job
