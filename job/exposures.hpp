#pragma once

#include "job/job.hpp"

namespace kopix::cli {

/// How much of the dark a correction takes from the input and from the flat. It follows the exposures that
/// the files state, and throws where they differ and nothing says how to scale the dark.
DarkScales dark_scales_for(const Source& input, const Stage& correction, std::optional<double> given);

}  // namespace kopix::cli
