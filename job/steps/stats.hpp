#pragma once

#include <memory>
#include <optional>

#include <kopix/options/reduce.hpp>

#include "job/steps/registry.hpp"

namespace kopix::job {

/// It gives numbers, so its job has no output.
struct Stats : Step {
  static constexpr About about{"stats", "Print the statistics of each frame, and of all", "", "none"};
  ImageOpener open_mask;
  std::optional<Calibration> mask;
  /// Copies of the step share this. After the run, the first rank has those of all frames.
  std::shared_ptr<StackStatistics> found = std::make_shared<StackStatistics>();

  void declare(Params& params);
  [[nodiscard]] Steps steps(const Given& given) const;
  [[nodiscard]] Needs needs() const override { return {.takes_alpha = true}; }
  Effect plan(const StepInput& input) override;
  [[nodiscard]] Operation prepare(Workspace& workspace) const override;
};

}  // namespace kopix::job
