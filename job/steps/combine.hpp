#pragma once

#include <optional>

#include <kopix/options/reduce.hpp>

#include "job/steps/registry.hpp"

namespace kopix::job {

struct Combine : Step {
  static constexpr About about{"combine", "Make one frame of a stack, pixel by pixel", "--method median",
                               "working; with min or max, unchanged; with sum, f64"};
  CombineOptions options;
  std::optional<Average> normalising;

  void declare(Params& params);
  [[nodiscard]] Steps steps(const Given& given) const;
  [[nodiscard]] Needs needs() const override;
  Effect plan(const StepInput& input) override;
  [[nodiscard]] Operation prepare(Workspace& workspace) const override;
};

}  // namespace kopix::job
