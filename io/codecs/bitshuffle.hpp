#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/index_range.hpp"
#include "io/codecs/codecs.hpp"

namespace kopix::io {

/// A chunk of the bitshuffle filter. Its blocks are independent, so several threads may unpack some each.
class BitshuffleChunk {
 public:
  /// As the filter's parameters number them.
  enum class Packing : std::uint8_t { none = 0, lz4 = 2, zstd = 3 };

  struct Options {
    std::size_t element_size = 1;
    /// In elements; 0 is the default. A packed chunk states its own.
    std::size_t block_length = 0;
    Packing packing = Packing::none;
  };

  /// Finds the blocks, and copies what follows them. Throws DamagedBytes, as unpack() does.
  BitshuffleChunk(Bytes packed, const Options& options, Room room);

  /// The front of the room, once all blocks are unpacked.
  [[nodiscard]] Room result() const { return m_result; }
  [[nodiscard]] std::int64_t blocks() const { return std::ssize(m_blocks); }
  void unpack(const IndexRange& blocks) const;

 private:
  Options m_options;
  Room m_result;
  std::size_t m_block_bytes = 0;
  /// The elements that the blocks hold, which are a multiple of 8.
  Room m_shuffled;
  std::vector<Bytes> m_blocks;
};

}  // namespace kopix::io
