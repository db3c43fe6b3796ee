#pragma once

#include "job/memory.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// What a command has to work with.
struct Resources {
  const Ranks& ranks;
  Budget memory;
};

}  // namespace kopix::cli
