#include "io/codecs/filters.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "common/failure.hpp"
#include "io/codecs/shuffle.hpp"

namespace kopix::io {

void require_whole_chunk(std::size_t unpacked_bytes, std::int64_t chunk_bytes) {
  if (std::cmp_not_equal(unpacked_bytes, chunk_bytes))
    throw DamagedBytes(text("it unpacks to ", unpacked_bytes, " bytes, not ", chunk_bytes));
}

bool Filter::is_built_in() const {
  constexpr std::array all{Id::deflate, Id::shuffle, Id::fletcher32, Id::lzf,
                           Id::blosc,   Id::lz4,     Id::bitshuffle, Id::zstd};
  return std::ranges::count(all, id) > 0;
}

BitshuffleChunk::Options Filter::bitshuffle_options() const {
  // The first two are the filter's version.
  const auto parameter = [&](std::size_t index) { return index < parameters.size() ? parameters[index] : 0; };
  if (parameter(4) == 1 || parameter(4) > 3)
    throw DamagedBytes(text("its bitshuffle filter has the unknown compression ", parameter(4)));
  return {parameter(2), parameter(3), static_cast<BitshuffleChunk::Packing>(parameter(4))};
}

Room Filter::undo(Bytes filtered, Room room) const {
  switch (id) {
    case Id::deflate:
      return unpack_deflate(filtered, room);
    case Id::lzf:
      return unpack_lzf(filtered, room);
    case Id::blosc:
      return unpack_blosc(filtered, room);
    case Id::lz4:
      return unpack_lz4(filtered, room);
    case Id::zstd:
      return unpack_zstd(filtered, room);
    case Id::shuffle:
      if (parameters.empty() || parameters[0] == 0)
        throw DamagedBytes("its shuffle filter has no element size");
      room = front_of(room, filtered.size());
      unshuffle_bytes(filtered, parameters[0], room);
      return room;
    case Id::fletcher32:
      filtered = without_checksum(filtered);
      room = front_of(room, filtered.size());
      std::ranges::copy(filtered, room.begin());
      return room;
    case Id::bitshuffle: {
      const BitshuffleChunk chunk(filtered, bitshuffle_options(), room);
      chunk.unpack({0, chunk.blocks()});
      return chunk.result();
    }
  }
  throw std::logic_error("this filter is not built in");
}

}  // namespace kopix::io
