#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "io/image_file.hpp"

// Readers that are made of other readers.

namespace kopix::cli {

/// The frames of all the files, which must be alike, as one stack. One file is open at a time.
std::shared_ptr<Reader> read_series(std::vector<Path> files,
                                    std::function<std::unique_ptr<Reader>(const Path&)> open);

std::shared_ptr<Reader> read_some_frames(std::shared_ptr<Reader> whole, std::int64_t first,
                                         std::int64_t count);

}  // namespace kopix::cli
