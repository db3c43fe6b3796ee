#pragma once

#include "io/file/unfinished_files.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// From now on, a signal that ends the process first removes the files in the list that this returns.
io::UnfinishedFiles& handle_signals(const job::Ranks& ranks);

}  // namespace kopix::cli
