#pragma once

#include <cstdint>
#include <optional>

#include <kopix/calibration.hpp>

#include "job/blocks.hpp"
#include "job/job.hpp"

// Brings darks, flats and masks to the device. Every rank reads all of them.

namespace kopix::cli {

/// The offset and gain of a correction, from the means of its files.
CalibrationPlan<Exec> load_calibration(const Exec& exec, const Stage& correction);
Footprint calibration_footprint(const Stage& correction);

/// The part of a mask of any type that lies on frames of `shape`, as 0 and 1. Without a file it is empty.
Image<std::uint8_t> load_mask(const Exec& exec, const std::optional<Calibration>& file, const Shape& shape);
Footprint mask_footprint(const Calibration& file);

}  // namespace kopix::cli
