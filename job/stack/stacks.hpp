#pragma once

#include <optional>
#include <vector>

#include <kopix/options/reduce.hpp>
#include <kopix/options/registration.hpp>
#include <kopix/options/resample.hpp>

#include "job/job.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

// The work of the commands that look across frames. Kokkos must be running.

namespace kopix::cli {

/// Only the first rank gets those of all frames.
StackStatistics statistics_of(const Resources& resources, const Source& input,
                              const std::optional<Calibration>& mask);

void combine_frames(const Resources& resources, const Source& input, const CombineOptions& options,
                    Sink& output);

struct FrameMatch {
  /// NaN for a frame that was left out.
  Shift shift;
  double quality = 0;
};

struct Alignment {
  std::int64_t reference = 0;
  /// Files are far slower than rounds, so the tool takes more.
  RegistrationOptions registration{.rounds = 5};
  bool skip_bad = false;
  ShiftOptions shift = nan_border;
};

/// Finds each frame's shift and, if there is an output, applies it, however poor the match. All ranks get all
/// the matches.
std::vector<FrameMatch> match_frames(const Resources& resources, const Source& input,
                                     const Alignment& options, Sink* output);

/// Applies a shift to each frame.
void shift_frames(const Resources& resources, const Source& input, std::span<const Shift> shifts,
                  const ShiftOptions& options, Sink& output);

}  // namespace kopix::cli
