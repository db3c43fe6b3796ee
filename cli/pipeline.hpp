#pragma once

#include "io/image_file.hpp"
#include "job.hpp"

namespace kopix::cli {

/// Passes the input through the stages, a block of frames at a time. Needs a BackEnd.
void run_stages(const Job& job, Writer& output);

}  // namespace kopix::cli
