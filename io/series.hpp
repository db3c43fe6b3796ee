#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "io/image_file.hpp"

namespace kopix::io {

/// The frames of all the files, which must be alike, as one stack. One file is open at a time.
std::shared_ptr<Reader> read_series(std::vector<Path> files,
                                    std::function<std::unique_ptr<Reader>(const Path&)> open);

}  // namespace kopix::io
