#pragma once

#include <cstdint>

#include "io/codecs/packed_bytes.hpp"

// Compression as HDF5's filters frame it. Any number of threads may call these at once.

namespace kopix::io {

// Each fills the front of `room`, and returns that part. It throws if the room is too small, so no header can
// make it take more memory than the caller expects.

Room unpack_deflate(Bytes packed, Room room);
Room unpack_zstd(Bytes packed, Room room);
Room unpack_lz4(Bytes packed, Room room);
Room unpack_lzf(Bytes packed, Room room);
Room unpack_blosc(Bytes packed, Room room);

/// The bytes before their Fletcher-32 checksum. Throws unless that is right.
Bytes without_checksum(Bytes checked);

// Single blocks, which must fill `room`.
void unpack_lz4_block(Bytes packed, Room room);
void unpack_zstd_block(Bytes packed, Room room);

/// Takes bytes from the front of a packed stream, and throws at its end.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : m_left(bytes) {}

  Bytes take(std::uint64_t count);
  std::uint64_t take_big_endian(int size);

 private:
  Bytes m_left;
};

/// The front of `room`. Throws if it is too small.
Room front_of(Room room, std::uint64_t claimed);

}  // namespace kopix::io
