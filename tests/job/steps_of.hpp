#pragma once

#include <doctest/doctest.h>

#include <sstream>
#include <string>

#include "in_memory.hpp"
#include "job/steps/registry.hpp"

namespace kopix::job {

/// The steps that these options ask of a kind, up to any further step that they name. Each image is brighter
/// than the last, so that a flat lies above its dark.
inline std::vector<NamedStep> steps_of(const StepKind& kind, const std::string& options) {
  Params params;
  const TakeSteps take = kind.declare(params);
  Given given;
  std::istringstream words(options);
  for (std::string word, value; words >> word && word.starts_with("--");) {
    const auto param = std::ranges::find(params.all(), word.substr(2), &Param::name);
    REQUIRE(param != params.all().end());
    given.insert(param->name);
    if (!param->value_name.empty()) words >> value;
    if (param->set && param->set(value)) continue;
    REQUIRE(param->set_image);
    param->set_image([low = 300 * static_cast<float>(given.size())](std::string_view, const Shape& shape) {
      return source_of(std::make_shared<MemoryReader>(shape, low));
    });
  }
  std::vector<NamedStep> steps;
  for (const auto& step : take(given)) steps.push_back({kind.about.name, step});
  return steps;
}

}  // namespace kopix::job
