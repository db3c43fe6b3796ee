#pragma once

#include <optional>
#include <vector>

#include "io/source.hpp"
#include "job/step.hpp"

namespace kopix::cli {

/// A bias, dark, flat or mask, and where in its frames the step's image lies.
struct Calibration {
  Source source;
  /// What it is to the job, for messages.
  std::string_view role;
  /// Whether its rows are in the opposite order to the input's. The origin counts in the input's.
  bool is_upside_down = false;
  Origin origin;
  /// Its first channels, without alpha.
  std::int64_t channels = 1;
};

/// The factors of dark - bias.
struct DarkScales {
  double of_input = 1;
  double of_flat = 1;
};

/// A step, checked against the image that reaches it.
struct Stage {
  Step step;
  Contents input;
  Contents result;
  /// The number in the files of the first frame that reaches it.
  std::int64_t first_frame = 0;
  std::optional<Calibration> bias = {};
  std::optional<Calibration> dark = {};
  std::optional<Calibration> flat = {};
  std::optional<Calibration> master_flat = {};
  std::optional<Calibration> mask = {};
  DarkScales dark_scales = {};

  /// Those of the above that it has.
  [[nodiscard]] std::vector<const Calibration*> calibrations() const;
};

/// All that a run needs, checked before the back end starts or anything is written.
struct Job {
  Source input;
  std::vector<Stage> stages;

  [[nodiscard]] Contents result() const { return stages.empty() ? input.contents : stages.back().result; }
  [[nodiscard]] std::vector<const Calibration*> calibrations() const;
};

/// Throws unless it is one frame that fits the input.
Calibration open_mask(const Path& path, const Source& input, const ReadOptions& options);
Job plan_job(const Path& input, const ReadOptions& options, const std::vector<Step>& steps);

}  // namespace kopix::cli
