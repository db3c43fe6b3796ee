#pragma once

#include <optional>
#include <vector>

#include "source.hpp"
#include "step.hpp"

namespace kopix::cli {

/// A dark, flat or mask, and where in its frames the step's image lies.
struct Calibration {
  Source source;
  Origin origin;
};

/// A step, checked against the image that reaches it.
struct Stage {
  Step step;
  Contents result;
  std::optional<Calibration> dark;
  std::optional<Calibration> flat;
  std::optional<Calibration> mask;
};

/// All that a run needs, checked before the back end starts or anything is written.
struct Job {
  Source input;
  std::vector<Stage> stages;

  [[nodiscard]] Contents result() const { return stages.empty() ? input.contents : stages.back().result; }
};

/// Throws unless it is one frame that fits the input.
Calibration open_mask(const Path& path, const Source& input, const ReadOptions& options);
Job plan_job(const Path& input, const ReadOptions& options, const std::vector<Step>& steps);

}  // namespace kopix::cli
