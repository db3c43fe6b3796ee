#include "ops/morphology/box_passes.hpp"

#include <algorithm>
#include <utility>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/plan/integers.hpp>

#include "engine/extremes/box_tile_plan.hpp"
#include "engine/stencil/long_plan.hpp"
#include "engine/weights/weighted_spec.hpp"

namespace kopix {
namespace detail {
namespace {

std::int64_t places_in(const PerAxis& box) {
  return box[frame_axis] * box[row_axis] * box[col_axis];
}

bool is_long(const PerAxis& box) {
  return std::ranges::max(box) > max_direct_side;
}

}  // namespace

PerAxis checked_window(std::string_view operation, const MorphologyOptions& options) {
  check_border(operation, options.border);
  const Weights& footprint = options.footprint;
  if (footprint.shape() != Shape{}) {
    const std::int64_t places = footprint.shape().elements();
    if (places > max_direct_weights)
      fail(operation, "the footprint has ", places, " places, but may have at most ", max_direct_weights);
    if (std::ranges::count(footprint.values(), 0.0) == places)
      fail(operation, "the footprint is empty, or all 0");
    check_direct_weights(operation, footprint, "a box");
    return per_axis(footprint.shape());
  }
  const PerAxis box{options.depth, options.vertical.value_or(options.size),
                    options.horizontal.value_or(options.size), 1};
  for (const std::int64_t side : box) {
    if (side < 1 || side > max_box_side)
      fail(operation, "a side of the box is ", side, ", but must lie between 1 and ", max_box_side);
  }
  return box;
}

std::vector<PerAxis> passes_for(const PerAxis& window, bool has_workspace) {
  // Up to this size, one pass as a footprint is faster than two passes.
  constexpr std::int64_t few_places = 45;
  std::vector<PerAxis> passes;
  PerAxis short_sides{1, 1, 1, 1};
  for (const int axis : {col_axis, row_axis, frame_axis}) {
    if (window[axis] == 1) continue;
    const bool is_third = axis == frame_axis && short_sides[row_axis] > 1 && short_sides[col_axis] > 1;
    if (window[axis] <= max_direct_side && !is_third) {
      short_sides[axis] = window[axis];
    } else {
      passes.emplace_back(PerAxis{1, 1, 1, 1})[axis] = window[axis];
    }
  }
  if (passes.empty() || places_in(short_sides) > 1) passes.push_back(short_sides);
  if (passes.size() > 1 && !is_long(window) &&
      places_in(window) <= (has_workspace ? few_places : max_direct_weights))
    return {window};
  return passes;
}

WindowSpec within_frames(const WindowSpec& box) {
  if (is_long(box.size)) {
    const auto axis = static_cast<int>(std::ranges::max_element(box.size) - box.size.begin());
    return box.swapped(row_axis, axis);
  }
  return box.size[frame_axis] == 1 ? box
                                   : box.swapped(frame_axis, box.size[row_axis] == 1 ? row_axis : col_axis);
}

bool suits_footprint(const WindowSpec& box) {
  if (std::min({box.size[frame_axis], box.size[row_axis], box.size[col_axis]}) > 1) return true;
  if (places_in(box.size) > max_direct_weights || is_long(box.size)) return false;
  // Both estimates count a GPU's instructions, for tiles and slivers of this many rows, or twice as many of
  // 16 bits.
  constexpr int rows = 32;
  const WindowSpec flat = within_frames(box);
  const auto tiles = static_cast<double>(plan_box_tiles(flat).grid().shape().elements());
  const Shape shape = box.destination.shape();
  const std::int64_t slivers = divide_up(shape.rows, rows) * (shape.elements() / shape.rows);
  const double per_element = 20 + static_cast<double>(flat.size[row_axis] + flat.size[col_axis]) / 4;
  const auto per_result =
      static_cast<double>(12 + box.size[frame_axis] * box.size[col_axis] * (3 + 2 * box.size[row_axis]));
  return static_cast<double>(slivers) * per_result < tiles * box_tile_width * per_element;
}

std::int64_t room_for_tiles(const Shape& source, const PerAxis& window) {
  std::int64_t room = 0;
  for (const int axis : {frame_axis, row_axis, col_axis}) {
    if (window[axis] <= max_direct_side) continue;
    const Region turned = Region{.extents = per_axis(source)}.swapped(row_axis, axis);
    room =
        std::max(room, most_tile_sums(turned.shape(), {.vertical = std::vector<double>(window[axis], 1.0)}));
  }
  return room;
}

}  // namespace detail

void validate(const MorphologyOptions& options) {
  detail::checked_window("erode", options);
}

bool needs_plan(const MorphologyOptions& options) {
  const detail::PerAxis window = detail::checked_window("erode", options);
  return options.footprint.values().empty() &&
         (detail::is_long(window) || detail::passes_for(window, false).size() > 1);
}

}  // namespace kopix
