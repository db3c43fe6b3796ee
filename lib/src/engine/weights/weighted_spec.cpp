#include "engine/weights/weighted_spec.hpp"

#include <algorithm>
#include <cmath>

#include <kopix/detail/plan/checks.hpp>

namespace kopix::detail {

WeightedSpec make_weighted_spec(const WindowSpec& window, const Weights& weights, Centre centre) {
  // Across a single row, each sliver would have one result. A window of one row is summed in the same order
  // either way.
  const bool is_one_line = window.size[row_axis] == 1 && window.destination.extents[row_axis] == 1;
  const bool transposed = prefers_transposed(window.source) || is_one_line;
  WeightedSpec spec{transposed ? window.swapped(row_axis, col_axis) : window, weights.values()};
  const Shape& shape = weights.shape();
  const std::int64_t count = shape.elements();
  for (std::int64_t place = 0; place < count; ++place) {
    const std::int64_t within_frame = place % (shape.rows * shape.cols);
    const std::int64_t by_columns =
        place - within_frame + within_frame % shape.cols * shape.rows + within_frame / shape.cols;
    spec.weights[transposed ? place : by_columns] =
        weights.values()[centre == Centre::turned ? count - 1 - place : place];
  }
  return spec;
}

void check_direct_weights(std::string_view operation, const Weights& weights, std::string_view remedy) {
  const std::int64_t count = weights.shape().elements();
  if (count == 0) fail(operation, "the kernel is empty");
  if (count > max_direct_weights)
    fail(operation, "there are ", count, " weights; more than ", max_direct_weights, " take ", remedy);
  for (const double weight : weights.values()) check_finite(operation, "a weight", weight, ElementType::f64);
}

ElementType sum_type_of(const WeightedSpec& spec, ElementType precision) {
  const WindowSpec& window = spec.window;
  const ElementType working = working_type(window.source.type, window.destination.type, precision);
  check_holds_border(window, working);
  double gain = 0;
  bool are_whole = window.border_value == std::floor(window.border_value);
  for (const double weight : spec.weights) {
    check_finite(window.operation, "a weight", weight, working);
    gain += std::abs(weight);
    are_whole &= weight == std::floor(weight);
  }
  const double largest = std::max(std::ldexp(1.0, 8 * static_cast<int>(size_of(window.source.type))),
                                  std::abs(window.border_value));
  return is_integer(window.source.type) && are_whole && gain * largest > 0x1p24 ? ElementType::f64 : working;
}

}  // namespace kopix::detail
