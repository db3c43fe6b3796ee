#pragma once

#include <functional>
#include <string>
#include <vector>

#include "job/job.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

namespace kopix::cli {

/// Runs its argument, and gives the labels of the kernels that it launched.
using KernelsOf = std::vector<std::string> (*)(const std::function<void()>&);

/// Passes this rank's frames through the stages, a block at a time. Kokkos must be running. If `kernels_of`
/// is given, it returns a line for each pass, with the kernels that it launched on the first block.
std::string run_stages(const Resources& resources, const Job& job, Sink& output, KernelsOf kernels_of);

}  // namespace kopix::cli
