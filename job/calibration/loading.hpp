#pragma once

#include <cstdint>
#include <memory>

#include <kopix/calibration.hpp>

#include "job/allocator.hpp"
#include "job/calibration/correction.hpp"

// Brings darks, flats and masks to the device. Every rank reads all of them.

namespace kopix::job {

/// The offset and gain of a correction, from the means of its images.
std::shared_ptr<const CalibrationPlan<Exec>> hold_calibration(Allocator& memory,
                                                              const Correction& correction);

/// The part of a mask of any type that lies on frames of `shape`, as 0 and 1.
std::shared_ptr<const Image<std::uint8_t>> hold_mask(Allocator& memory, const Calibration& mask,
                                                     const Shape& shape);

}  // namespace kopix::job
