#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

enum class Direction : std::uint8_t { upload, download };

/// What a copy engine can do: move `height` runs of `width` bytes. A single run has no pitch.
struct PitchedCopy {
  std::byte* destination = nullptr;
  const std::byte* source = nullptr;
  std::int64_t width = 0;
  std::int64_t height = 1;
  std::int64_t destination_pitch = 0;
  std::int64_t source_pitch = 0;
};

struct CopyEngine {
  std::function<void(const PitchedCopy&)> enqueue;
  std::function<void()> wait;
};

inline constexpr std::int64_t bounce_bytes = std::int64_t{4} << 20;

/// Moves a checked source to a destination of its shape and type. Where their layouts are alike it only
/// enqueues copies. Otherwise the host side is rearranged through a buffer of bounce_bytes, and it waits.
void transfer(const CopyEngine& engine, Direction direction, const Region& source, const Region& destination);

}  // namespace kopix::detail
