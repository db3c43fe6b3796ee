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

  /// Where those start in the part, if each row of the result lies on that row of the input.
  [[nodiscard]] Origin origin() const { return {.row = result_rows.first - rows.first}; }
};

}  // namespace kopix::job
