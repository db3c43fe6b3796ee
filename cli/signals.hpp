#pragma once

#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// From now on, a signal that ends the process first removes its unfinished files.
void handle_signals(const Ranks& ranks);

}  // namespace kopix::cli
