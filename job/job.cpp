#include "job/job.hpp"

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
}

}  // namespace

Job plan_job(const Source& input, const std::vector<NamedStep>& steps) {
  Job job{.input = input, .stages = {}};
  StepInput next(input);
  for (const NamedStep& named : steps) {
    if (named.step->needs().all_frames() && steps.size() > 1)
      fail<UsageError>(input.path, named.name, " needs all frames at once, so it takes a job of its own");
    require_needs_met(named, next);
    const Contents before = next.image();
    const Effect effect = named.step->plan(next);
    next.apply(named.name, effect);
    job.stages.push_back({named, before, next.image(), effect});
  }
  return job;
}

}  // namespace kopix::job
