#pragma once

#include <optional>
#include <vector>

#include <kopix/reduce_options.hpp>
#include <kopix/window_options.hpp>

#include "io/image_file.hpp"
#include "job.hpp"

// The work of the commands that look across frames. Each needs a BackEnd.

namespace kopix::cli {

StackStatistics statistics_of(const Source& input, const std::optional<Calibration>& mask);

/// Holds the whole stack on the device.
void combine_frames(const Source& input, const CombineOptions& options, const Contents& result,
                    Writer& output);

struct Alignment {
  /// Files are far slower than rounds, so the tool takes more.
  RegistrationOptions registration{.rounds = 5};
  ShiftOptions shift;
};

/// Returns the shifts applied.
std::vector<Shift> align_frames(const Source& input, const Alignment& options, const Contents& result,
                                Writer& output);

}  // namespace kopix::cli
