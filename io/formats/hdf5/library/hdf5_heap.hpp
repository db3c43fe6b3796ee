#pragma once

#include <cstddef>
#include <functional>

#include "io/formats/hdf5/library/hdf5_handle.hpp"

// Values of variable length lie in a file's global heap. The library trusts the sizes there, so a damaged one
// makes it loop for ever or write past a buffer.

namespace kopix::io {

/// Whether the library can safely read the `count` values of an attribute or dataset, which are sequences of
/// items of `item_bytes` each. `read` reads them all as the given type.
bool has_sound_heap(const Hdf5Id& holder, std::size_t count, std::size_t item_bytes,
                    const std::function<bool(hid_t type, void* values)>& read);

}  // namespace kopix::io
