#pragma once

#include <cstddef>

#include <kopix/detail/backend/launch.hpp>

// The numbers that set the speed of filters of volumes, measured on an NVIDIA H100. None of them changes a
// result.

namespace kopix::detail {

struct VolumeTuning {
  /// The results of a tile in one plane.
  int cols;
  int rows;
  /// The rows of one column that an item makes. It keeps a sum for each of them and each tap.
  int run;
  int teams;

  [[nodiscard]] constexpr int items() const { return cols * rows / run; }
};

/// The smaller kernel takes up to this many taps on each axis.
inline constexpr int few_volume_taps = 9;

template <class Exec>
constexpr VolumeTuning volume_tuning(int taps, std::size_t sum_bytes) {
  if (!is_gpu<Exec>) return {.cols = 32, .rows = 32, .run = 4, .teams = 1};
  if (sum_bytes == 8) return {.cols = 32, .rows = 16, .run = 2, .teams = 2};
  if (taps <= few_volume_taps) return {.cols = 32, .rows = 32, .run = 8, .teams = 4};
  return {.cols = 32, .rows = 32, .run = 4, .teams = 2};
}

}  // namespace kopix::detail
