#pragma once

#include <string>

#include "io/image_file.hpp"
#include "job.hpp"

namespace kopix::cli {

/// Passes the input through the stages, a block of frames at a time. Needs a BackEnd. If asked to explain, it
/// returns a line for each pass, with the kernels that it launched on the first block.
std::string run_stages(const Job& job, Writer& output, bool explain);

}  // namespace kopix::cli
