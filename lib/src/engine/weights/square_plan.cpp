#include "engine/weights/square_plan.hpp"

#include <algorithm>
#include <cmath>

#include "engine/packs/tuning.hpp"

namespace kopix::detail {

std::optional<SquarePlan> plan_square(const WeightedSpec& spec) {
  WindowSpec window = spec.window;
  const std::int64_t rows = window.size[row_axis];
  const std::int64_t cols = window.size[col_axis];
  const std::int64_t side = std::max<std::int64_t>({rows, cols, 3}) | 1;
  const ElementType type = window.source.type;
  const std::int64_t used = rows * cols - std::ranges::count(spec.weights, 0.0);
  const bool is_finite = is_integer(type) && std::isfinite(window.border_value);
  if (window.size[frame_axis] > 1 || side > max_square_side || type == ElementType::i16 ||
      (is_finite ? 2 * rows * cols < side * side : used < side * side)) {
    return std::nullopt;
  }

  // The kernel's centre lies on the square's.
  std::vector<double> weights(side * side, 0.0);
  const std::int64_t above = side / 2 - rows / 2;
  const std::int64_t before = side / 2 - cols / 2;
  for (std::int64_t place = 0; place < rows * cols; ++place)
    weights[(above + place % rows) * side + before + place / rows] = spec.weights[place];
  window.first[row_axis] -= above;
  window.first[col_axis] -= before;
  window.size[row_axis] = window.size[col_axis] = side;

  const std::optional<PackPlan> packs =
      plan_packs(window.frame_by_frame(), square_tuning(static_cast<int>(side)).pack);
  return packs ? std::optional(SquarePlan{*packs, weights}) : std::nullopt;
}

}  // namespace kopix::detail
