#include "io/codecs/bitshuffle.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>

#include "io/codecs/shuffle.hpp"

namespace kopix::io {
namespace {

/// A plain store first reads its cache line from memory, which slows unpacking by a fifth.
void copy_past_caches(Bytes from, Room to) {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t line = 64;
  done = std::min((line - reinterpret_cast<std::uintptr_t>(to.data()) % line) % line, from.size());
  std::ranges::copy(from.first(done), to.begin());
  for (const std::size_t end = done + (from.size() - done) / line * line; done < end;
       done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(&to[done]),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[done])));
  }
#endif
  std::ranges::copy(from.subspan(done), to.subspan(done).begin());
}

/// Such stores are not ordered with the release of a lock.
void finish_copies_past_caches() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace

BitshuffleChunk::BitshuffleChunk(Bytes packed, const Options& options, Room room) : m_options(options) {
  const bool is_packed = options.packing != Packing::none;
  const std::size_t eight_elements = 8 * options.element_size;
  Cursor cursor(packed);
  m_result = front_of(room, is_packed ? cursor.take_big_endian(8) : packed.size());
  m_block_bytes = is_packed ? cursor.take_big_endian(4) : options.block_length * options.element_size;
  if (eight_elements == 0 || m_block_bytes % eight_elements != 0)
    throw DamagedBytes("its bitshuffle header is damaged");
  // The format fixes the default: about 8 KiB, and at least 128 elements.
  if (m_block_bytes == 0) m_block_bytes = std::max<std::size_t>(8192 / eight_elements, 16) * eight_elements;
  m_shuffled = m_result.first(m_result.size() / eight_elements * eight_elements);
  for (std::size_t start = 0; start < m_shuffled.size(); start += m_block_bytes) {
    const std::size_t length = std::min(m_block_bytes, m_shuffled.size() - start);
    m_blocks.push_back(cursor.take(is_packed ? cursor.take_big_endian(4) : length));
  }
  const Room rest = m_result.subspan(m_shuffled.size());
  std::ranges::copy(cursor.take(rest.size()), rest.begin());
}

void BitshuffleChunk::unpack(const IndexRange& blocks) const {
  const std::size_t longest = std::min(m_block_bytes, m_shuffled.size());
  std::vector<std::byte> scratch(2 * longest);
  constexpr std::size_t core_cache_bytes = 2 << 20;
  const bool fits_cache = m_result.size() <= core_cache_bytes;
  for (std::int64_t index = blocks.first; index < blocks.end(); ++index) {
    const std::size_t start = index * m_block_bytes;
    const Room elements = m_shuffled.subspan(start, std::min(m_block_bytes, m_shuffled.size() - start));
    const Room bits = Room(scratch).first(elements.size());
    if (m_options.packing == Packing::lz4) unpack_lz4_block(m_blocks[index], bits);
    if (m_options.packing == Packing::zstd) unpack_zstd_block(m_blocks[index], bits);
    unshuffle_bits(m_options.packing == Packing::none ? m_blocks[index] : bits, m_options.element_size,
                   Room(scratch).last(elements.size()), fits_cache ? elements : bits);
    if (!fits_cache) copy_past_caches(bits, elements);
  }
  finish_copies_past_caches();
}

}  // namespace kopix::io
