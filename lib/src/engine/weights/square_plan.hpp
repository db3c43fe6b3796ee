#pragma once

#include <optional>
#include <vector>

#include "engine/packs/pack_plan.hpp"
#include "engine/weights/weighted_spec.hpp"

namespace kopix::detail {

inline constexpr int max_square_side = 11;

struct SquarePlan {
  /// Its window is a square with an odd side, and its source has only the destination's frames.
  PackPlan packs;
  /// Row by row. A smaller kernel is padded with 0.
  std::vector<double> weights;
};

/// Nothing unless SquareSums gives the sums, and is the faster. It does not skip a weight of 0, so for a
/// source that may hold NaN, the kernel must fill its square.
std::optional<SquarePlan> plan_square(const WeightedSpec& spec);

}  // namespace kopix::detail
