#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/image_file.hpp"

namespace kopix::cli {

/// Only the frames with these numbers, which rise.
std::shared_ptr<Reader> read_selection(std::shared_ptr<Reader> stack, std::vector<std::int64_t> frames);

}  // namespace kopix::cli
