#pragma once

#include <cstdint>
#include <functional>

#include "job/blocks.hpp"
#include "job/passes.hpp"

namespace kopix::cli {

/// Runs a pass on a block of frames, and returns the result: `room`, or a view of the frames.
using Operation = std::function<Frames(const Frames& frames, const Frames& room)>;

/// For a step that must know the whole stack before it can give its first frame.
struct FirstLook {
  /// Calls its argument with each block of this rank's frames, as they reach the step.
  std::function<void(const std::function<void(const Frames&)>&)> for_each_block;
  std::function<void(std::span<std::int64_t>)> sum_over_ranks;
};

/// Allocates the pass's workspace for blocks of up to `block` frames, and reads its darks, flats and masks.
Operation make_operation(const Exec& exec, const Pass& pass, std::int64_t block, const FirstLook& look);

/// The memory that such an operation takes, without its room.
Footprint footprint_of(const Pass& pass, std::int64_t block);

}  // namespace kopix::cli
