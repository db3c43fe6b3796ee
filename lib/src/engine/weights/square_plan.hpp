#pragma once

#include <optional>
#include <vector>

#include "engine/weights/weighted_spec.hpp"

namespace kopix::detail {

/// The results in a row that a thread of SquareKernel makes.
inline constexpr int square_pack = 4;
inline constexpr int max_square_side = 11;

/// The packs that a window reaches on either side of its result's.
constexpr int square_reach(int side) {
  return (side / 2 + square_pack - 1) / square_pack;
}

struct SquarePlan {
  /// Its window is a square with an odd side, and its source has only the destination's frames.
  WindowSpec window;
  /// Row by row. A smaller kernel is padded with 0.
  std::vector<double> weights;
  /// The first pack of results starts this far before the destination, so that the source's packs are
  /// aligned.
  int lead;
  /// The packs in a row. Those after the first `left_packs` that reach no side of the source are
  /// `inner_packs`.
  int packs;
  int left_packs;
  int inner_packs;
  bool stores_packs;
};

/// Nothing unless SquareKernel gives the sums, and is the faster. It does not skip a weight of 0, so for a
/// source that may hold NaN, the kernel must fill its square.
std::optional<SquarePlan> plan_square(const WeightedSpec& spec);

}  // namespace kopix::detail
