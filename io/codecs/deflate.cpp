#include "io/codecs/deflate.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace kopix::io {

std::optional<Room> inflate_zlib(Bytes packed, Room room) {
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> tables(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!tables) throw std::bad_alloc();
  std::size_t size = 0;
  const libdeflate_result result =
      libdeflate_zlib_decompress(tables.get(), packed.data(), packed.size(), room.data(), room.size(), &size);
  return result == LIBDEFLATE_SUCCESS ? std::optional(room.first(size)) : std::nullopt;
}

}  // namespace kopix::io
