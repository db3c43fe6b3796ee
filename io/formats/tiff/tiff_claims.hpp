#pragma once

#include <tiffio.h>

#include <cstdint>
#include <optional>

// Microscopy programs note the size of a stack in a page's tags. It may be more than the pages hold.

namespace kopix::io {

/// The frames in an ImageJ or MetaMorph stack. Both may store them in one run, with a single page header.
std::optional<std::int64_t> claimed_frames(TIFF* tiff);

/// The samples in the tifffile or OME series that starts at this page; else 0.
double claimed_samples(TIFF* tiff);

/// Whether the page's description is tifffile's note of the array's shape, with nothing added.
bool only_states_shape(TIFF* tiff);

}  // namespace kopix::io
