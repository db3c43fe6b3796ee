#pragma once

#include <cstdint>
#include <optional>

#include "blocks.hpp"
#include "job.hpp"

// Brings darks, flats and masks to the device. Every rank reads all of them.

namespace kopix::cli {

/// The mean frame of a dark or flat, summed in f64, in the size and type of `result`.
Image<void> mean_frame(const Exec& exec, const Calibration& file, const Contents& result);
Footprint mean_frame_footprint(const Calibration& file, const Contents& result);

/// The part of a mask of any type that lies on frames of `shape`, as 0 and 1. Without a file it is empty.
Image<std::uint8_t> load_mask(const Exec& exec, const std::optional<Calibration>& file, const Shape& shape);
Footprint mask_footprint(const Calibration& file);

}  // namespace kopix::cli
