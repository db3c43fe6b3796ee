#pragma once

#include "property.hpp"

// What the tests of short and of long filters share.

namespace testing {

using kopix::Border;
using kopix::FilterOptions;

inline constexpr std::array all_borders{Border::reflect, Border::mirror, Border::nearest, Border::wrap,
                                        Border::constant};

inline Values random_taps(int count, bool whole, Random& random) {
  Values taps(static_cast<std::size_t>(count));
  for (double& tap : taps) tap = whole ? random.integer(-2, 5) : random.real(-0.5, 1.5) / count;
  return taps;
}

inline FilterOptions random_options(int horizontal, int vertical, Random& random) {
  const bool whole = random.integer(0, 1) == 0;
  return {.horizontal = random_taps(horizontal, whole, random),
          .vertical = random_taps(vertical, whole, random),
          .divisor = whole ? random.integer(1, 3) * std::max(horizontal, 1) * std::max(vertical, 1)
                           : random.integer(1, 2),
          .border = random.one_of(all_borders),
          .border_value = random.one_of(Values{0, 7, -300, 2.5})};
}

inline void check_result(const GuardedImage& source, const GuardedImage& destination,
                         const FilterOptions& options) {
  INFO("from ", source, ", ", options.horizontal.values().size(), " by ", options.vertical.values().size(),
       " taps, border ", static_cast<int>(options.border));
  destination.check([&](const Position& at) {
    return reference::filter(source.original(), destination.view().type(), options, at);
  });
}

}  // namespace testing
