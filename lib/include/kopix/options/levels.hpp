#pragma once

#include <cstdint>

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

enum class Curve : std::uint8_t {
  linear,
  /// asinh(10 x) / asinh(10), which shows faint and bright things together.
  asinh,
};

struct StretchOptions {
  /// The values that become the least and the greatest of an integer type, or 0 and 1.
  double black = 0.0;
  double white = 1.0;
  Curve curve = Curve::linear;
};

}  // namespace kopix
