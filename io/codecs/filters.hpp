#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/codecs/bitshuffle.hpp"
#include "io/codecs/codecs.hpp"

namespace kopix::io {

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
