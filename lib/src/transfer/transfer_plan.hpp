#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include <kopix/detail/region.hpp>
#include <kopix/detail/transfer_room.hpp>

namespace kopix::detail {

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
  /// Enqueues a kernel that copies a source to a destination of any layout.
  std::function<void(const Region&, const Region&)> rearrange;
  /// The address at which kernels reach a byte of the host's memory; null unless it is pinned.
  std::function<std::byte*(const std::byte*)> mapped;
};

inline constexpr std::int64_t bounce_bytes = std::int64_t{4} << 20;

/// Moves a checked source to a destination of its shape and type. It waits only if the host's side is not
/// pinned and must be rearranged there, through a buffer of bounce_bytes.
void transfer(const CopyEngine& engine, Direction direction, const Region& source, const Region& destination,
              const TransferRoom& room = {});

}  // namespace kopix::detail
