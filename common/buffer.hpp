#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <new>
#include <span>

#include "common/failure.hpp"

namespace kopix {

/// How many of `count` items to handle at a time in passing: enough to make a call worth its while, and too
/// few to matter to --memory.
inline std::int64_t items_per_piece(std::int64_t item_bytes, std::int64_t count) {
  constexpr std::int64_t piece_bytes = std::int64_t{4} << 20;
  return std::max<std::int64_t>(std::min(piece_bytes / item_bytes, count), 1);
}

/// Host memory for a file's pixels. It is left unset, so a size that a damaged header made up costs nothing.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const std::filesystem::path& file, std::int64_t size)
      : m_size(static_cast<std::size_t>(size)), m_bytes(::operator new(m_size, std::nothrow)) {
    if (!m_bytes) fail<MemoryFailure>(file, "too little memory for ", size, " bytes of its pixels");
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(m_bytes.get()); }
  [[nodiscard]] std::span<std::byte> all() const { return {data(), m_size}; }
  [[nodiscard]] std::span<std::byte> first(std::int64_t size) const {
    return all().first(static_cast<std::size_t>(size));
  }

 private:
  struct Release {
    void operator()(void* bytes) const { ::operator delete(bytes); }
  };

  std::size_t m_size = 0;
  std::unique_ptr<void, Release> m_bytes;
};

}  // namespace kopix
