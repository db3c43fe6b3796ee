#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "io/image_file.hpp"

namespace kopix::io {

/// The frames of all the files, which must be alike, as one stack. `open` is called on several threads.
std::shared_ptr<Reader> read_series(std::shared_ptr<Workers> workers, std::vector<Path> files,
                                    std::function<std::unique_ptr<Reader>(const Path&)> open);

}  // namespace kopix::io
