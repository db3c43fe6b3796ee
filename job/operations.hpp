#pragma once

#include <cstdint>

#include "job/passes.hpp"
#include "job/workspace.hpp"

namespace kopix::cli {

/// Allocates the pass's workspace for blocks of up to `block` frames, and reads its darks, flats and masks.
Operation make_operation(const Pass& pass, std::int64_t block, const Workspace::Device& device);

/// The memory that such an operation takes, without its room.
Footprint footprint_of(const Pass& pass, std::int64_t block);

}  // namespace kopix::cli
