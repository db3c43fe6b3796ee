#include "job/steps/registry.hpp"

namespace kopix::cli {

std::vector<StepKind> step_kinds() {
  // Files cannot register themselves, since a linker drops what nothing refers to from a static library.
  std::vector<StepKind> all;
  for (const auto& family : {geometry_steps(), correct_steps(), filter_steps(), resample_steps(),
                             convert_steps(), fourier_steps()})
    all.insert(all.end(), family.begin(), family.end());
  return all;
}

}  // namespace kopix::cli
