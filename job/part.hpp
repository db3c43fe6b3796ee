#pragma once

#include "common/index_range.hpp"

namespace kopix::job {

/// Some rows of some frames of a stack.
struct Part {
  IndexRange frames;
  IndexRange rows;
};

}  // namespace kopix::job
