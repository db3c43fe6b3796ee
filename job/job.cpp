#include "job/job.hpp"

#include <algorithm>
#include <iterator>

#include "io/failure.hpp"

namespace kopix::cli {
namespace {

void require_needs_met(const NamedStep& named, const StepInput& input) {
  const Needs needs = named.step->needs();
  if (!needs.takes_complex && is_complex(input.image().type)) {
    fail(input.source().path, named.name,
         " needs real pixels, but the image is complex at that step; ifft --real and spectrum give real "
         "ones");
  }
  if (needs.reads != Reads::nothing) require_alpha_last(input.source().path, input.image());
}

}  // namespace

std::vector<const Calibration*> Job::calibrations() const {
  std::vector<const Calibration*> all;
  for (const Stage& stage : stages) std::ranges::copy(stage.step->calibrations(), std::back_inserter(all));
  return all;
}

Job plan_job(const Path& input, const ReadOptions& options, const std::vector<NamedStep>& steps) {
  Job job{.input = open_input(input, options), .stages = {}};
  StepInput next(job.input, options);
  for (const NamedStep& named : steps) {
    require_needs_met(named, next);
    const Contents before = next.image();
    const std::int64_t first_frame = next.first_frame();
    const Effect effect = named.step->plan(next);
    next.apply(named.name, effect);
    job.stages.push_back({named, before, next.image(), first_frame, effect.geometry});
  }
  // Frames that a crop drops need not be read. A step that looks at the whole stack first has its own range.
  job.input.contents.shape.frames = job.result().shape.frames;
  job.input.first_frame = next.first_frame();
  return job;
}

}  // namespace kopix::cli
