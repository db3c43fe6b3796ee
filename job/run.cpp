#include "job/run.hpp"

#include <kopix/error.hpp>

#include "common/failure.hpp"
#include "job/traversal/traversals.hpp"

namespace kopix::job {

std::string run(const Job& job, const Resources& resources, Sink* output) try {
  if (job.stages.empty()) {
    copy_frames(job.input, resources, *output);
    return "(no steps): no kernel\n";
  }
  if (!job.stages.front().step->needs().all_frames()) return run_by_blocks(job, resources, output);
  run_by_bands(job, resources, *output);
  return {};
} catch (const Error& error) {
  fail(job.input.path, error.reason());
}

}  // namespace kopix::job
