#pragma once

#include <kopix/calibration.hpp>

#include "job/calibration/correction.hpp"
#include "job/calibration/held_rows.hpp"
#include "job/workspace.hpp"

// Brings darks, flats and masks to the device, by bands if the step goes by bands. Every rank reads all of
// them.

namespace kopix::job {

struct HeldCalibration {
  HeldRows offset;
  HeldRows gain;

  [[nodiscard]] CalibrationView<Exec> rows(const Exec& exec, const IndexRange& wanted) const {
    return {offset.rows(exec, wanted), gain.rows(exec, wanted)};
  }
};

/// The offset and gain of a correction, from the means of its images.
HeldCalibration hold_calibration(Workspace& workspace, const Correction& correction);

/// The part of a mask of any type that lies on the step's input, as 0 and 1 in u8.
HeldRows hold_mask(Workspace& workspace, const Calibration& mask);

}  // namespace kopix::job
