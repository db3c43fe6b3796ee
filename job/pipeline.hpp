#pragma once

#include <string>

#include "job/job.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

namespace kopix::cli {

/// Passes this rank's frames through the stages, a block at a time. Needs a BackEnd. If asked to explain, it
/// returns a line for each pass, with the kernels that it launched on the first block.
std::string run_stages(const Resources& resources, const Job& job, Sink& output, bool explain);

}  // namespace kopix::cli
