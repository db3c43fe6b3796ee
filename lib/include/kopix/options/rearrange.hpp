#pragma once

#include <cstdint>
#include <vector>

namespace kopix {

struct FlipOptions {
  /// Left becomes right.
  bool horizontal = false;
  /// Top becomes bottom.
  bool vertical = false;
};

struct RotateOptions {
  /// Anticlockwise; any multiple of 90.
  std::int64_t degrees = 90;
};

struct ReorderOptions {
  /// For each channel of the destination, the source's channel.
  std::vector<std::int64_t> order = {};
};

}  // namespace kopix
