#pragma once

#include <vector>

#include "io/source.hpp"
#include "job/step.hpp"

namespace kopix::cli {

/// A step, checked against the image that reaches it.
struct Stage : NamedStep {
  Contents input;
  Contents result;
  /// The number in the files of the first frame that reaches it.
  std::int64_t first_frame = 0;
  Geometry geometry = Geometry::kept;
};

/// All that a run needs, checked before the back end starts or anything is written.
struct Job {
  Source input;
  std::vector<Stage> stages;

  [[nodiscard]] Contents result() const { return stages.empty() ? input.contents : stages.back().result; }
  [[nodiscard]] std::vector<const Calibration*> calibrations() const;
};

Job plan_job(const Path& input, const ReadOptions& options, const std::vector<NamedStep>& steps);

}  // namespace kopix::cli
