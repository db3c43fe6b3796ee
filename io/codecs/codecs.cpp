#include "io/codecs/codecs.hpp"

#include <blosc.h>
#include <lz4.h>
#include <lzf.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <memory>
#include <new>

#include "common/failure.hpp"
#include "io/codecs/deflate.hpp"

namespace kopix::io {
namespace {

[[noreturn]] void fail_for(std::string_view codec) {
  throw DamagedBytes(text("its ", codec, " data is damaged"));
}

/// HDF5's form of it, which takes the bytes in big-endian pairs.
std::uint32_t fletcher32(Bytes bytes) {
  // The second sum of this many pairs stays far below 2^64.
  constexpr std::size_t piece = 1 << 16;
  const auto reduced = [](std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 0xFFFF + 1; };
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (std::size_t start = 0; start < bytes.size(); start += piece) {
    const std::size_t end = std::min(start + piece, bytes.size());
    for (std::size_t at = start; at < end; at += 2) {
      sum += std::to_integer<unsigned>(bytes[at]) << 8U |
             (at + 1 < end ? std::to_integer<unsigned>(bytes[at + 1]) : 0);
      sum_of_sums += sum;
    }
    sum = reduced(sum);
    sum_of_sums = reduced(sum_of_sums);
  }
  return static_cast<std::uint32_t>(sum_of_sums << 16U | sum);
}

}  // namespace

Bytes Cursor::take(std::uint64_t count) {
  if (count > m_left.size()) throw DamagedBytes("its packed data ends early");
  const Bytes taken = m_left.first(count);
  m_left = m_left.subspan(count);
  return taken;
}

std::uint64_t Cursor::take_big_endian(int size) {
  std::uint64_t value = 0;
  for (const std::byte byte : take(size)) value = value << 8U | std::to_integer<unsigned>(byte);
  return value;
}

Room front_of(Room room, std::uint64_t claimed) {
  if (claimed > room.size())
    throw DamagedBytes(
        text("it claims to unpack to ", claimed, " bytes, where ", room.size(), " are the most"));
  return room.first(claimed);
}

Room unpack_deflate(Bytes packed, Room room) {
  const std::optional<Room> unpacked = inflate_zlib(packed, room);
  if (!unpacked) fail_for("deflate");
  return *unpacked;
}

Room unpack_zstd(Bytes packed, Room room) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> tables(ZSTD_createDCtx(),
                                                                                 ZSTD_freeDCtx);
  if (!tables) throw std::bad_alloc();
  const std::size_t size =
      ZSTD_decompressDCtx(tables.get(), room.data(), room.size(), packed.data(), packed.size());
  if (ZSTD_isError(size) != 0) fail_for("zstd");
  return room.first(size);
}

void unpack_zstd_block(Bytes packed, Room room) {
  if (unpack_zstd(packed, room).size() != room.size()) fail_for("zstd");
}

void unpack_lz4_block(Bytes packed, Room room) {
  if (std::max(packed.size(), room.size()) > INT_MAX ||
      LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()), reinterpret_cast<char*>(room.data()),
                          static_cast<int>(packed.size()),
                          static_cast<int>(room.size())) != std::ssize(room)) {
    fail_for("LZ4");
  }
}

Room unpack_lz4(Bytes packed, Room room) {
  Cursor cursor(packed);
  const Room whole = front_of(room, cursor.take_big_endian(8));
  const std::size_t block_size = cursor.take_big_endian(4);
  if (block_size == 0) fail_for("LZ4");
  for (std::size_t start = 0; start < whole.size(); start += block_size) {
    const Room block = whole.subspan(start, std::min(block_size, whole.size() - start));
    const Bytes stored = cursor.take(cursor.take_big_endian(4));
    // A block that would not shrink is stored as it is.
    if (stored.size() == block.size()) {
      std::ranges::copy(stored, block.begin());
    } else {
      unpack_lz4_block(stored, block);
    }
  }
  return whole;
}

Room unpack_lzf(Bytes packed, Room room) {
  const auto length = [](Bytes bytes) {
    return static_cast<unsigned>(std::min<std::size_t>(bytes.size(), UINT_MAX));
  };
  // liblzf reads the first byte unasked.
  const unsigned size =
      packed.empty() ? 0 : lzf_decompress(packed.data(), length(packed), room.data(), length(room));
  if (size == 0) fail_for("LZF");
  return room.first(size);
}

Room unpack_blosc(Bytes packed, Room room) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(packed.data(), packed.size(), &size) != 0) fail_for("Blosc");
  const Room whole = front_of(room, size);
  if (blosc_decompress_ctx(packed.data(), whole.data(), size, 1) != std::ssize(whole)) fail_for("Blosc");
  return whole;
}

Bytes without_checksum(Bytes checked) {
  Cursor cursor(checked);
  const Bytes bytes = cursor.take(checked.size() - std::min<std::size_t>(checked.size(), 4));
  const auto stored = static_cast<std::uint32_t>(cursor.take_big_endian(4));
  const std::uint32_t sum = fletcher32(bytes);
  // It is stored little-endian. HDF5 before 1.6.3 swapped the bytes of each half.
  if (stored != __builtin_bswap32(sum) && stored != std::rotl(sum, 16))
    throw DamagedBytes("its checksum is wrong");
  return bytes;
}

}  // namespace kopix::io
