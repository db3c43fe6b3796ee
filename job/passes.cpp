#include "job/passes.hpp"

#include <cstddef>
#include <variant>

#include <kopix/detail/plan/filter_spec.hpp>

namespace kopix::cli {
namespace {

template <class Kind>
const Kind* action_at(std::span<const Stage> stages, std::size_t index) {
  return index < stages.size() ? std::get_if<Kind>(&stages[index].step.action) : nullptr;
}

/// How many of the first stages one call can take.
std::size_t fusable(std::span<const Stage> stages) {
  const std::size_t place = action_at<CorrectStep>(stages, 0) != nullptr ? 1 : 0;
  const auto* filter = action_at<FilterStep>(stages, place);
  if (filter == nullptr || detail::needs_plan(filter->options)) return 1;
  const ElementType working = stages[place].result.type;
  const auto* convert = action_at<ConvertStep>(stages, place + 1);
  return place + (convert != nullptr && working_type(working, convert->type) == working ? 2 : 1);
}

}  // namespace

std::string Pass::name() const {
  if (stages.empty()) return "(turned rows)";
  std::string names;
  for (const Stage& stage : stages) names.append(names.empty() ? "" : " + ").append(stage.step.name);
  return names;
}

bool Pass::is_view() const {
  return !stages.empty() && is_one_of<CropStep, TurnStep>(stages[0].step.action);
}

std::vector<Pass> plan_passes(const Job& job) {
  std::vector<Pass> passes;
  // Crops and turns are views. Pointwise steps read a turned one at full speed; windows and downloads do not.
  bool turned = false;
  const auto straighten = [&] {
    if (turned) passes.push_back({.stages = {}, .result = passes.back().result});
    turned = false;
  };
  for (std::span<const Stage> left = job.stages; !left.empty();) {
    if (is_one_of<FilterStep, MedianStep, BinStep, ResizeStep>(left[0].step.action)) straighten();
    const std::size_t count = fusable(left);
    passes.push_back({.stages = left.first(count), .result = left[count - 1].result});
    turned = action_at<TurnStep>(left, 0) != nullptr || (turned && action_at<CropStep>(left, 0) != nullptr);
    left = left.subspan(count);
  }
  straighten();
  return passes;
}

}  // namespace kopix::cli
