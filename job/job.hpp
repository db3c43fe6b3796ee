#pragma once

#include <functional>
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

/// Gives the steps that an output needs after those of a job.
using LastSteps = std::function<std::vector<NamedStep>(const Job& so_far)>;

Job plan_job(const Source& input, const std::vector<NamedStep>& steps, const LastSteps& last_steps = nullptr);

}  // namespace kopix::job
