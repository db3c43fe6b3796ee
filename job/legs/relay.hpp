#pragma once

#include <string>

#include "job/job.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

namespace kopix::job {

/// Runs a job's legs one after another, and gives the lines of their explanation.
std::string run_legs(const Job& job, const Resources& resources, Sink* output);

}  // namespace kopix::job
