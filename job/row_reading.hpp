#pragma once

#include <cstdint>

#include "common/source.hpp"

namespace kopix::job {

/// The same stack with rows. If its reader gives none, they come from a copy of the frame that was read last.
Source readable_by_rows(const Source& stack);

/// The fewest rows that are worth a read. Shorter ones would unpack the same rows too many times.
std::int64_t least_rows_to_read(const Contents& stack);

}  // namespace kopix::job
