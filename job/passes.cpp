#include "job/passes.hpp"

#include <cstddef>
#include <stdexcept>

namespace kopix::job {
namespace {

Fusable part_at(std::span<const Stage> stages, std::size_t index) {
  return index < stages.size() ? stages[index].step->fusable() : Fusable{};
}

/// How many of the first stages one call can take.
std::size_t fusable(std::span<const Stage> stages) {
  const std::size_t place = part_at(stages, 0).correction != nullptr ? 1 : 0;
  if (part_at(stages, place).filter == nullptr) return 1;
  const ElementType working = stages[place].result.type;
  const bool converts = part_at(stages, place + 1).conversion != nullptr &&
                        working_type(working, stages[place + 1].result.type) == working;
  return place + (converts ? 2 : 1);
}

}  // namespace

std::string Pass::name() const {
  if (stages.empty()) return "(turned rows)";
  std::string names;
  for (const Stage& stage : stages) names.append(names.empty() ? "" : " + ").append(stage.name);
  return names;
}

bool Pass::is_view() const {
  return !stages.empty() && stages[0].step->needs().reads == Reads::nothing;
}

std::int64_t Pass::input_rows() const {
  return (stages.empty() ? result : stages[0].input).shape.rows;
}

std::optional<RowWindow> Pass::window() const {
  if (stages.empty()) return RowWindow{};
  // What is fused with a filter is pointwise.
  return stages[stages.size() > 1 && part_at(stages, 0).correction != nullptr ? 1 : 0].effect.window;
}

RowWindow Pass::local_window() const {
  const std::optional<RowWindow> own = window();
  if (!own) throw std::logic_error(name() + " needs whole frames");
  return *own;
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
    if (left[0].step->needs().reads == Reads::windows) straighten();
    const std::size_t count = fusable(left);
    passes.push_back({.stages = left.first(count), .result = left[count - 1].result});
    turned = left[0].effect.geometry == Geometry::turned || (turned && passes.back().is_view());
    left = left.subspan(count);
  }
  straighten();
  return passes;
}

}  // namespace kopix::job
