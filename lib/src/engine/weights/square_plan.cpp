#include "engine/weights/square_plan.hpp"

#include <algorithm>
#include <cmath>

#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

bool has_aligned_rows(const Region& image) {
  // One row of a band must go the way of the whole, which adds in another order than WeightedWindow.
  return image.strides[col_axis] == 1 && image.strides[row_axis] % square_pack == 0 &&
         keeps_alignment(image, frame_axis, square_pack) && keeps_alignment(image, channel_axis, square_pack);
}

}  // namespace

std::optional<SquarePlan> plan_square(const WeightedSpec& spec) {
  WindowSpec window = spec.window;
  const std::int64_t rows = window.size[row_axis];
  const std::int64_t cols = window.size[col_axis];
  const std::int64_t side = std::max<std::int64_t>({rows, cols, 3}) | 1;
  const ElementType type = window.source.type;
  const std::int64_t used = rows * cols - std::ranges::count(spec.weights, 0.0);
  const bool is_finite = is_integer(type) && std::isfinite(window.border_value);
  if (window.size[frame_axis] > 1 || side > max_square_side || type == ElementType::i16 ||
      (is_finite ? 2 * rows * cols < side * side : used < side * side) || !has_aligned_rows(window.source)) {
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
  window.source =
      window.source.sliced(frame_axis, window.first[frame_axis], window.destination.extents[frame_axis]);
  window.first[frame_axis] = 0;

  const std::int64_t centre = window.first[col_axis] + side / 2;
  const std::int64_t lead = positive_remainder(element_address(window.source) + centre, square_pack);
  const std::int64_t packs = divide_up(lead + window.destination.extents[col_axis], square_pack);
  // The first column that the first pack reads.
  const std::int64_t reach = std::int64_t{square_reach(static_cast<int>(side))} * square_pack;
  const std::int64_t start = centre - lead - reach;
  const std::int64_t left_packs = std::min(divide_up(std::max<std::int64_t>(-start, 0), square_pack), packs);
  const std::int64_t end =
      std::clamp((window.source.extents[col_axis] - start - 2 * reach) / square_pack, left_packs, packs);
  return SquarePlan{window,
                    weights,
                    static_cast<int>(lead),
                    static_cast<int>(packs),
                    static_cast<int>(left_packs),
                    static_cast<int>(end - left_packs),
                    has_aligned_rows(window.destination) &&
                        (element_address(window.destination) - lead) % square_pack == 0};
}

}  // namespace kopix::detail
