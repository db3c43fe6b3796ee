#pragma once

#include <kopix/detail/backend/launch.hpp>

#include "engine/extremes/box_tile_plan.hpp"

// The numbers that set the speed of morphology with boxes, measured on an NVIDIA H100.

namespace kopix::detail {

struct BoxTileTuning {
  int threads;
  int teams;
};

/// A GPU's team has a thread for each run of each pack.
template <class Exec>
constexpr BoxTileTuning box_tile_tuning(const BoxTileShape& shape) {
  if (!is_gpu<Exec>) return {.threads = 1, .teams = 1};
  return {.threads = shape.items(), .teams = 3};
}

}  // namespace kopix::detail
