#pragma once

#include <cstddef>

#include "io/codecs/packed_bytes.hpp"

// Shuffling puts the like bytes or bits of all elements side by side, where they pack better. The spans of
// a call that undoes it have one size.

namespace kopix::io {

/// Bytes after the last whole element stay as they are.
void unshuffle_bytes(Bytes shuffled, std::size_t element_size, Room elements);

/// With zeros for any elements that `elements` lacks.
void shuffle_bytes(Bytes elements, std::size_t element_size, Room shuffled);

/// For a multiple of 8 elements. `elements` may be the memory of `shuffled`.
void unshuffle_bits(Bytes shuffled, std::size_t element_size, Room scratch, Room elements);

}  // namespace kopix::io
