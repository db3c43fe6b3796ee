#pragma once

#include <kopix/options/border.hpp>

#include "common/index_range.hpp"

namespace kopix::job {

/// Some rows of some frames of a stack.
struct Part {
  IndexRange frames;
  IndexRange rows;
  /// For a step's input: the rows of the result that the step is to make of it.
  IndexRange result_rows = {};
  /// How far apart its frames are, if a later step skips some.
  std::int64_t frame_step = 1;

  /// The number of one of its frames in a stack of that many. A halo that wraps passes the stack's ends.
  [[nodiscard]] std::int64_t frame(std::int64_t index, std::int64_t stack_frames) const {
    return ((frames.first + index * frame_step) % stack_frames + stack_frames) % stack_frames;
  }

  /// Where those start in the part, if each row of the result lies on that row of the input.
  [[nodiscard]] Origin origin() const { return {.row = result_rows.first - rows.first}; }
};

}  // namespace kopix::job
