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

/// Throws if the last stage's effect does not go with the input or the stages before it.
void require_effect_possible(const Job& job) {
  const Stage& last = job.stages.back();
  const auto mixes_frames = [](const Stage& stage) {
    return stage.step->needs().halo > 0 || stage.step->needs().frames_per_bin > 1;
  };
  const bool joins_frames =
      last.effect.joining != Joining::none || last.effect.reference || mixes_frames(last);
  if (joins_frames && last.input.doubt == Doubt::frames_or_colours)
    fail_for_doubt(job.input.path, last.input, last.name);
  const auto earlier = std::ranges::find_if(job.stages, mixes_frames);
  if (last.effect.frames.step != 1 && earlier != job.stages.end()) {
    fail<UsageError>(job.input.path, last.name, " cannot skip or reverse frames after ", earlier->name,
                     ", which reads neighbouring ones; give it a run of its own");
  }
  // The frames past an end are read from the input's far end, and so must come through all earlier steps
  // alike.
  const auto knows_the_ends = std::ranges::find_if(job.stages, [&](const Stage& stage) {
    return (mixes_frames(stage) && !stage.step->needs().halo_wraps) || stage.effect.frames != Stride{} ||
           stage.result.shape.frames != stage.input.shape.frames;
  });
  if (last.step->needs().halo_wraps && knows_the_ends != job.stages.end()) {
    fail<UsageError>(job.input.path, last.name, " cannot wrap round the frames after ", knows_the_ends->name,
                     ", which picks or mixes frames; give it a run of its own");
  }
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
    require_effect_possible(job);
  }
  return job;
}

}  // namespace kopix::job
