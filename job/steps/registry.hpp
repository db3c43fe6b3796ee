#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "job/params.hpp"
#include "job/step.hpp"

// A kind of step is one struct in this folder, and an entry in the list at the end of its file. It has
//   about             its name, its summary, an example of its options, and its result's type;
//   declare(params)   which ties its params to its members;
//   steps(given)      which checks the rules between them, and gives the steps that they ask for.
// Most kinds are also the Step that they give.

namespace kopix::job {

struct About {
  const char* name;
  const char* summary;
  const char* example;
  /// In words, for the manual.
  const char* result_type;
};

/// Gives the steps for the params that were just set, and resets those for the kind's next use.
using TakeSteps = std::function<Steps(const Given&)>;

struct StepKind {
  About about;
  TakeSteps (*declare)(Params&);
};

template <class Kind>
StepKind kind_of() {
  return {Kind::about, [](Params& params) -> TakeSteps {
            const auto kind = std::make_shared<Kind>();
            kind->declare(params);
            return [kind](const Given& given) { return std::exchange(*kind, Kind()).steps(given); };
          }};
}

template <class Kind>
Steps one_step(const Kind& step) {
  return {std::make_shared<Kind>(step)};
}

/// In the order of the help.
std::vector<StepKind> step_kinds();
/// Those that are commands of the tool.
std::vector<StepKind> stack_kinds();

std::vector<StepKind> geometry_steps();
std::vector<StepKind> overscan_steps();
std::vector<StepKind> correct_steps();
std::vector<StepKind> filter_steps();
std::vector<StepKind> kernel_steps();
std::vector<StepKind> morphology_steps();
std::vector<StepKind> resample_steps();
std::vector<StepKind> warp_steps();
std::vector<StepKind> pointwise_steps();
std::vector<StepKind> convert_steps();
std::vector<StepKind> fourier_steps();
std::vector<StepKind> tomography_steps();

}  // namespace kopix::job
