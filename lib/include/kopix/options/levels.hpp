#pragma once

#include <kopix/detail/special_values.hpp>

namespace kopix {

struct ClipOptions {
  double low = -detail::infinity;
  double high = detail::infinity;
};

struct ThresholdOptions {
  double above = 0.0;
};

struct LogarithmOptions {
  /// Smaller values count as this one.
  double floor = -detail::infinity;
};

struct MinusLogOptions {
  double floor = 1e-6;
};

}  // namespace kopix
