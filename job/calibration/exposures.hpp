#pragma once

#include "job/calibration/correction.hpp"

namespace kopix::job {

/// How much of the dark a correction takes from the input and from the flat. It follows the exposures that
/// the files state, and throws where they differ and nothing says how to scale the dark.
DarkScales dark_scales_for(const Source& input, const Correction& correction, std::optional<double> given);

}  // namespace kopix::job
