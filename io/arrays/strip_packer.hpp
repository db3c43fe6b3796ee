#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>

#include "io/arrays/strips.hpp"

namespace kopix::io {

/// Packs strips on several threads, and hands them on in order.
class StripPacker {
 public:
  using Bytes = std::span<const std::byte>;
  /// Is called for one strip at a time.
  using Emit = std::function<void(const Strip& strip, Bytes packed)>;

  StripPacker(const Output& output, Emit emit);

  /// For a StripCutter's task. It takes the lane's buffer 2, and `prepare` gives the bytes to pack.
  void pack(const Strip& strip, Lane& lane, const std::function<Bytes()>& prepare);

 private:
  Path m_file;
  Compression m_compression;
  Emit m_emit;
  std::mutex m_mutex;
  std::condition_variable m_has_moved_on;
  std::int64_t m_next = 0;
  bool m_has_failed = false;
};

}  // namespace kopix::io
