#pragma once

#include <cstdint>

#include "job/resources.hpp"

namespace kopix::cli {

/// A bar on standard error, if that is a terminal and the work takes a while. It leaves nothing behind.
job::Watcher progress_bar(std::int64_t total_bytes);

}  // namespace kopix::cli
