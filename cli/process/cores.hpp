#pragma once

#include <cstdint>
#include <memory>

#include "common/workers.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// Has `threads`, or with 0 one for each core that this process may use. Ranks that may use the same cores
/// divide them, so all ranks call this.
std::shared_ptr<Workers> start_workers(const job::Ranks& ranks, std::int64_t threads);

}  // namespace kopix::cli
