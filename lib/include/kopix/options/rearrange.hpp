#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include <kopix/detail/special_values.hpp>
#include <kopix/options/border.hpp>

namespace kopix {

struct FlipOptions {
  /// Left becomes right.
  bool horizontal = false;
  /// Top becomes bottom.
  bool vertical = false;
};

/// An angle, from a number of any type. Braces would refuse to narrow an integer variable to a double.
class Degrees {
 public:
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Degrees(Number value) : m_value(static_cast<double>(value)) {}
  operator double() const { return m_value; }

 private:
  double m_value;
};

struct RotateOptions {
  /// Anticlockwise, with row 0 at the top.
  Degrees degrees = 90;
  /// These are for a turn that interpolates, as in WarpOptions. By default, what the source does not cover is
  /// NaN.
  std::int64_t order = 1;
  Border border = Border::constant;
  double border_value = detail::not_a_number;
  /// Whether the destination has the source's rows and columns, and not those of rotated_shape.
  bool keep_size = false;
};

struct ReorderOptions {
  /// For each channel of the destination, the source's channel.
  std::vector<std::int64_t> order = {};
};

}  // namespace kopix
