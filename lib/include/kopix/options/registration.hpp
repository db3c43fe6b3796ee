#pragma once

#include <cstdint>

namespace kopix {

inline constexpr std::int64_t max_registration_rounds = 100;
/// Frames with fewer rows or columns show no angle.
inline constexpr std::int64_t least_rotation_side = 32;

struct RegistrationOptions {
  /// Each round costs as much as the first. Broad features need more of them.
  std::int64_t rounds = 3;
  /// A frame whose match is poorer than this, from 0 to 1, gets a shift of NaN.
  double min_quality = 0.4;
};

}  // namespace kopix
