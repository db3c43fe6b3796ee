#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kopix::detail {

enum class Direction : std::uint8_t { upload, download };

struct TransferRoom {
  /// Whether both sides own the gaps between their rows, as Images do.
  bool gaps_owned = false;
  /// The device's memory that the transfer may use on the way.
  std::span<std::byte> staging = {};
};

}  // namespace kopix::detail
