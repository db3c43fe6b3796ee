#include "job/job.hpp"

#include <algorithm>

#include "common/failure.hpp"

namespace kopix::job {
namespace {

void require_needs_met(const NamedStep& named, const StepInput& input) {
  const Needs needs = named.step->needs();
  if (!needs.takes_complex && is_complex(input.image().type)) {
    fail(input.source().path, named.name, " needs real pixels, but ",
         input.last_step().empty() ? "these are complex" : "the image is complex at that step",
         "; in kopix run, ifft --real and spectrum give real ones");
  }
  if (needs.reads != Reads::nothing) require_alpha_last(input.source().path, input.image());
  if (input.image().doubt == Doubt::all_axes && !needs.takes_any_axes)
    fail_for_doubt(input.source().path, input.image(), named.name);
}

/// Throws if the stage relates frames that may be the colours of one.
void require_true_frames(const Stage& stage, const Path& input) {
  const Needs needs = stage.step->needs();
  const bool relates_frames = needs.reach != Reach::frames || needs.mixes_frames() || stage.effect.reference;
  if (relates_frames && stage.input.doubt == Doubt::frames_or_colours)
    fail_for_doubt(input, stage.input, stage.name);
}

}  // namespace

Job plan_job(const Source& input, const std::vector<NamedStep>& steps, const LastSteps& last_steps) {
  Job job{.input = input, .stages = {}};
  StepInput next(input);
  const auto add = [&](const NamedStep& named) {
    require_needs_met(named, next);
    const Contents before = next.image();
    const Effect effect = named.step->plan(next);
    next.apply(named.name, effect);
    job.stages.push_back({named, before, next.image(), effect});
    require_true_frames(job.stages.back(), input.path);
  };
  std::ranges::for_each(steps, add);
  if (last_steps) std::ranges::for_each(last_steps(job), add);
  return job;
}

}  // namespace kopix::job
