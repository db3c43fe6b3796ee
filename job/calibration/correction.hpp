#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <kopix/options/border.hpp>
#include <kopix/options/convert.hpp>

#include "common/source.hpp"

namespace kopix::job {

/// A bias, dark, flat or mask, and where in its frames the step's image lies.
struct Calibration {
  Source source;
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

/// The opened images of a correct step.
struct Correction {
  std::optional<Calibration> bias;
  std::optional<Calibration> dark;
  std::optional<Calibration> flat;
  std::optional<Calibration> master_flat;
  DarkScales dark_scales;
  CorrectOptions options;
  /// The corrected image.
  Contents result;

  /// Those of the images that it has.
  [[nodiscard]] std::vector<const Calibration*> calibrations() const {
    std::vector<const Calibration*> present;
    for (const std::optional<Calibration>* file : {&bias, &dark, &flat, &master_flat}) {
      if (*file) present.push_back(&**file);
    }
    return present;
  }
};

}  // namespace kopix::job
