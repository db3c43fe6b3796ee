#pragma once

#include <vector>

#include "common/source.hpp"
#include "job/step.hpp"

namespace kopix::job {

/// A step, checked against the image that reaches it.
struct Stage : NamedStep {
  Contents input;
  Contents result;
  Effect effect;
};

/// All that a run needs, checked before the back end starts or anything is written.
struct Job {
  Source input;
  std::vector<Stage> stages;

  [[nodiscard]] Contents result() const { return stages.empty() ? input.contents : stages.back().result; }
};

/// A step that needs all frames at once must be the only one.
Job plan_job(const Source& input, const std::vector<NamedStep>& steps);

}  // namespace kopix::job
