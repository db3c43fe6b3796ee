#pragma once

#include <optional>
#include <vector>

#include <kopix/reduce_options.hpp>
#include <kopix/window_options.hpp>

#include "job.hpp"
#include "resources.hpp"
#include "sink.hpp"

// The work of the commands that look across frames. Each needs a BackEnd, and only the first rank gets all
// that it returns.

namespace kopix::cli {

StackStatistics statistics_of(const Resources& resources, const Source& input,
                              const std::optional<Calibration>& mask);

void combine_frames(const Resources& resources, const Source& input, const CombineOptions& options,
                    Sink& output);

struct Alignment {
  /// Files are far slower than rounds, so the tool takes more.
  RegistrationOptions registration{.rounds = 5};
  ShiftOptions shift;
};

/// Returns the shifts applied.
std::vector<Shift> align_frames(const Resources& resources, const Source& input, const Alignment& options,
                                Sink& output);

}  // namespace kopix::cli
