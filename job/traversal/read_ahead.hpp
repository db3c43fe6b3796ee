#pragma once

#include <cstdint>

#include "common/source.hpp"
#include "job/resources.hpp"

// Where each frame is one thread's work, a block of a frame for each thread takes as long as the slowest of
// them, and much pinned memory. So such frames are unpacked ahead without a pause, and copied into short
// blocks.

namespace kopix::job {

/// The frames that a block needs for its reading to keep all workers busy.
std::int64_t block_frames_for(const Contents& input, const Resources& resources);

/// The same stack, for a job that is about to read `count` whole frames in this order. Any other read works
/// too.
Source reading_ahead(const Source& input, const Stride& frames, std::int64_t count,
                     const Resources& resources);

}  // namespace kopix::job
