#pragma once

#include <cstdint>
#include <vector>

#include "common/source.hpp"

namespace kopix {

/// Only the frames with these numbers, which rise.
Source selection_of(const Source& stack, std::vector<std::int64_t> frames);

}  // namespace kopix
