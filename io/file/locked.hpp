#pragma once

#include <functional>
#include <memory>

#include "io/image_file.hpp"

// A stream reads and writes on two threads. These let them share a library that allows only one at a time.

namespace kopix::io {

/// Runs its argument while this thread has a library to itself.
using WithLibrary = void (*)(const std::function<void()>&);

// Opening and closing take the library too, since a pattern's files come and go during the stream.
std::unique_ptr<Reader> read_locked(WithLibrary locked, const std::function<std::unique_ptr<Reader>()>& open);
std::unique_ptr<Writer> write_locked(WithLibrary locked,
                                     const std::function<std::unique_ptr<Writer>()>& open);

}  // namespace kopix::io
