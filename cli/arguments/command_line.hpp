#pragma once

#include "io/file/unfinished_files.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// Parses the arguments, and runs the command that they name. Throws UsageError if they are wrong.
void carry_out(const job::Ranks& ranks, io::UnfinishedFiles& unfinished, int argc, char** argv);

}  // namespace kopix::cli
