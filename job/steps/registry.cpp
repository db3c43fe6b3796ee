#include "job/steps/registry.hpp"

#include "job/steps/align.hpp"
#include "job/steps/combine.hpp"
#include "job/steps/stats.hpp"

namespace kopix::job {

std::vector<StepKind> step_kinds() {
  // Files cannot register themselves, since a linker drops what nothing refers to from a static library.
  std::vector<StepKind> all;
  for (const auto& family : {geometry_steps(), overscan_steps(), correct_steps(), filter_steps(),
                             kernel_steps(), morphology_steps(), resample_steps(), warp_steps(),
                             pointwise_steps(), convert_steps(), fourier_steps(), tomography_steps()})
    all.insert(all.end(), family.begin(), family.end());
  return all;
}

std::vector<StepKind> stack_kinds() {
  return {kind_of<Stats>(), kind_of<Combine>(), kind_of<Align>()};
}

}  // namespace kopix::job
