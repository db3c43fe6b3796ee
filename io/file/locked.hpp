#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "io/image_file.hpp"

// A stream reads and writes on two threads. These let them share a library that allows only one at a time.

namespace kopix::cli {

/// Opening and closing take the lock too, since a pattern's files come and go during the stream.
std::unique_ptr<Reader> read_locked(std::mutex& mutex, const std::function<std::unique_ptr<Reader>()>& open);

std::unique_ptr<Writer> write_locked(std::mutex& mutex, std::unique_ptr<Writer> writer);

}  // namespace kopix::cli
