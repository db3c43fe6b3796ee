#pragma once

#include <optional>

#include "io/codecs/packed_bytes.hpp"

namespace kopix::io {

/// Unpacks a zlib stream into the front of `room`, and returns that part. It gives nothing if the stream is
/// damaged or the room too small. Any number of threads may call it at once.
std::optional<Room> inflate_zlib(Bytes packed, Room room);

}  // namespace kopix::io
