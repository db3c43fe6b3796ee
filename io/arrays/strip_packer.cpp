#include "io/arrays/strip_packer.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <memory>
#include <new>
#include <utility>

namespace kopix::io {
namespace {

using Bytes = StripPacker::Bytes;

/// On a detector's noise, higher levels take several times as long, and save a few per cent.
constexpr int level = 1;

/// `room` is large enough for bytes that do not shrink.
Bytes packed(Compression compression, Bytes bytes, std::span<std::byte> room) {
  if (compression == Compression::deflate) {
    thread_local const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> tables(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!tables) throw std::bad_alloc();
    return room.first(
        libdeflate_zlib_compress(tables.get(), bytes.data(), bytes.size(), room.data(), room.size()));
  }
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> tables(ZSTD_createCCtx(),
                                                                                 ZSTD_freeCCtx);
  if (!tables) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(tables.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(tables.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t size = ZSTD_compress2(tables.get(), room.data(), room.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return room.first(size);
}

}  // namespace

StripPacker::StripPacker(const Output& output, Emit emit)
    : m_file(output.file), m_compression(output.compression), m_emit(std::move(emit)) {}

void StripPacker::pack(const Strip& strip, Lane& lane, const std::function<Bytes()>& prepare) {
  try {
    const Bytes bytes = prepare();
    const Bytes result = packed(m_compression, bytes,
                                lane.scratch(2, std::ssize(bytes) + std::ssize(bytes) / 64 + 1024, m_file));
    // Tasks start in order, so every earlier strip is under way.
    std::unique_lock lock(m_mutex);
    m_has_moved_on.wait(lock, [&] { return m_next == strip.number || m_has_failed; });
    if (!m_has_failed) m_emit(strip, result);
    ++m_next;
  } catch (...) {
    const std::scoped_lock lock(m_mutex);
    m_has_failed = true;
    m_has_moved_on.notify_all();
    throw;
  }
  m_has_moved_on.notify_all();
}

}  // namespace kopix::io
