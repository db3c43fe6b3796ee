#pragma once

#include <vector>

#include "io/formats.hpp"
#include "io/input.hpp"
#include "job/job.hpp"

namespace kopix::cli {

/// Viewers show the first row of a FITS file at the bottom, and that of a PNG file at the top. This gives the
/// flip that a preview of the one in the other needs, unless the job has made it.
std::vector<job::NamedStep> steps_for_viewers(const io::Input& input, const job::Job& job,
                                              const io::Output& output);

}  // namespace kopix::cli
