#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <kopix/calibration.hpp>

#include "job/correction.hpp"
#include "job/workspace.hpp"

// Brings darks, flats and masks to the device. Every rank reads all of them.

namespace kopix::cli {

/// The offset and gain of a correction, from the means of its files.
std::shared_ptr<const CalibrationPlan<Exec>> hold_calibration(Workspace& workspace,
                                                              const Correction& correction);

/// The part of a mask of any type that lies on frames of `shape`, as 0 and 1. Without a file it is empty.
Image<std::uint8_t> load_mask(const Exec& exec, const std::optional<Calibration>& file, const Shape& shape);
Footprint mask_footprint(const Calibration& file);

}  // namespace kopix::cli
