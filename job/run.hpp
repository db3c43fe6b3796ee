#pragma once

#include <string>

#include "job/job.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

namespace kopix::job {

/// Runs this rank's part of a job. Kokkos must be running, unless the job has no steps. `output` is null for
/// a job whose step gives only numbers. With `resources.kernels_of`, it returns a line for each pass, with
/// the kernels that it launched on its first part of the stack.
std::string run(const Job& job, const Resources& resources, Sink* output);

}  // namespace kopix::job
