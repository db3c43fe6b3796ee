#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <kopix/options/registration.hpp>
#include <kopix/options/warp.hpp>

#include "job/steps/registry.hpp"

namespace kopix::job {

struct FrameMatch {
  /// NaN for a frame that was left out.
  Motion motion;
  double quality = 0;
  /// Only with --rotation.
  AffineMap map = {};
};

struct Align : Step {
  static constexpr About about{"align", "Move each frame onto a reference frame", "--reference 1", "working"};
  std::int64_t reference = 0;
  /// Files are far slower than rounds, so a job takes more than the library's default.
  RegistrationOptions registration{.rounds = 5};
  bool skip_bad = false;
  bool turns = false;
  ShiftOptions shifting = nan_border;
  Path input_name;
  /// Copies of the step share this. After the run, every rank has those of all frames.
  std::shared_ptr<std::vector<FrameMatch>> matches = std::make_shared<std::vector<FrameMatch>>();

  void declare(Params& params);
  [[nodiscard]] Steps steps(const Given& given);
  [[nodiscard]] Needs needs() const override { return {.takes_alpha = true}; }
  Effect plan(const StepInput& input) override;
  [[nodiscard]] Operation prepare(Workspace& workspace) const override;
};

}  // namespace kopix::job
