#pragma once

#include <kopix/options/weights.hpp>

#include "job/params.hpp"
#include "job/step_input.hpp"

// The small arrays of two or three axes that steps read from files. An error names the file.

namespace kopix::job {

Weights read_kernel(const StepInput& input, const ImageOpener& open);
Weights read_footprint(const StepInput& input, const ImageOpener& open);

}  // namespace kopix::job
