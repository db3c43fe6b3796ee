#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/codecs/bitshuffle.hpp"
#include "io/codecs/codecs.hpp"

namespace kopix::io {

/// The most that a chunk may grow to at any stage. A checksum adds to it, and so does a codec that finds no
/// pattern.
constexpr std::int64_t room_between_filters(std::int64_t chunk_bytes) {
  return chunk_bytes + chunk_bytes / 8 + 4096;
}

/// Throws DamagedBytes unless the last filter has given a whole chunk.
void require_whole_chunk(std::size_t unpacked_bytes, std::int64_t chunk_bytes);

/// One stage in the packing of an HDF5 chunk.
struct Filter {
  /// Those that kopix undoes itself, by their registered numbers.
  enum class Id : std::uint16_t {
    deflate = 1,
    shuffle = 2,
    fletcher32 = 3,
    lzf = 32000,
    blosc = 32001,
    lz4 = 32004,
    bitshuffle = 32008,
    zstd = 32015
  };

  Id id = Id::deflate;
  std::vector<unsigned> parameters;

  [[nodiscard]] bool is_built_in() const;
  /// Throws DamagedBytes if the parameters make no sense.
  [[nodiscard]] BitshuffleChunk::Options bitshuffle_options() const;
  /// As the codecs do.
  [[nodiscard]] Room undo(Bytes filtered, Room room) const;
};

}  // namespace kopix::io
