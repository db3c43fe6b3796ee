#include "ops/filter/filter_stages.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <kopix/detail/plan/filter_spec.hpp>
#include <kopix/error.hpp>

#include "engine/stencil/long_plan.hpp"
#include "plan/workspace_image.hpp"

namespace kopix::detail {
namespace {

/// A launch is split only between lines, so the work items of one line must fit one launch.
constexpr std::int64_t max_line_length = std::int64_t{1} << 32;

FilterStage stage_at(std::int64_t start, Shape source, FilterOptions options, int axis) {
  if (axis != frame_axis) {
    std::swap(source.frames, axis == row_axis ? source.rows : source.cols);
    std::swap(options.depth, axis == row_axis ? options.vertical : options.horizontal);
    std::swap(options.part_origin.frame,
              axis == row_axis ? options.part_origin.row : options.part_origin.col);
  }
  options.depth = {};
  FilterStage stage{axis, options, start, start, start, start};
  if (!needs_plan(options)) return stage;
  if (std::max(source.rows, source.cols) > max_line_length)
    fail("FilterPlan", "the source is ", source, ", but long filters take at most 2^32 pixels along an axis");
  const bool has_one_pass = options.horizontal.values().empty() || options.vertical.values().empty();
  stage.tile_sums = start + (has_one_pass ? 0 : source.elements());
  stage.taps = stage.tile_sums + most_tile_sums(source, options);
  stage.end = stage.taps + std::ssize(stage.all_taps());
  return stage;
}

}  // namespace

std::vector<double> FilterStage::all_taps() const {
  std::vector<double> all;
  for (const Numbers* along : {&options.vertical, &options.horizontal}) {
    if (along->values().empty()) all.push_back(1.0);
    all.insert(all.end(), along->values().begin(), along->values().end());
  }
  return all;
}

std::vector<FilterStage> stages_of(const Shape& source, const FilterOptions& options) {
  if (!needs_plan(options)) return {};
  if (const std::optional<int> axis = axis_for_frames(options)) return {stage_at(0, source, options, *axis)};
  const auto image =
      static_cast<std::int64_t>(workspace_image_bytes(ElementType::f64, source) / sizeof(double));
  FilterOptions across = options;
  across.horizontal = across.vertical = {};
  const FilterStage first = stage_at(image, source, across, row_axis);
  return {first, stage_at(first.end, source, options, frame_axis)};
}

}  // namespace kopix::detail
