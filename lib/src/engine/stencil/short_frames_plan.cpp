#include "engine/stencil/short_frames_plan.hpp"

#include <algorithm>
#include <vector>

#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

constexpr std::int64_t least_elements = 1 << 16;

bool suits(const FilterSpec& spec) {
  constexpr std::int64_t few_channels = 4;
  const Shape source = spec.sources[0].shape();
  // A spline's coefficients may have a margin, and so more rows than the source.
  return spec.destination.extents[row_axis] <= source.rows && source.rows <= ShortFramesPlan::max_rows &&
         source.cols <= max_work_items &&
         (source.rows <= ShortFramesPlan::run || source.cols <= ShortFramesPlan::max_rows) &&
         spec.destination.strides[col_axis] <= few_channels;
}

Region first_pixels(const Region& region) {
  return region.sliced(row_axis, 0, 1).sliced(col_axis, 0, 1);
}

}  // namespace

std::optional<ShortFramesPlan> plan_short_frames(const FilterSpec& spec) {
  const Shape shape = spec.destination.shape();
  if (shape.elements() < least_elements || std::min(shape.rows, shape.cols) > ShortFramesPlan::max_rows)
    return std::nullopt;
  ShortFramesPlan plan{.spec = in_memory_order(spec), .images = {}};
  if (!suits(plan.spec)) return std::nullopt;

  std::vector corners{first_pixels(plan.spec.destination)};
  for (const Region& source : plan.spec.sources) corners.push_back(first_pixels(source));
  plan.images = make_walk(corners);
  plan.lines =
      static_cast<int>(plan.spec.sources[0].extents[row_axis]) + (spec.border == Border::constant ? 1 : 0);
  const std::int64_t runs = divide_up(plan.spec.destination.extents[col_axis], ShortFramesPlan::run);
  plan.pieces_per_image = divide_up(runs, ShortFramesPlan::max_runs / plan.lines);
  plan.runs_per_line = static_cast<int>(divide_up(runs, plan.pieces_per_image));
  plan.pieces = plan.pieces_per_image * shape.frames * shape.channels;
  plan.pieces_per_team = ShortFramesPlan::max_runs / (plan.lines * plan.runs_per_line);
  if (plan.pieces > max_work_items) return std::nullopt;
  return plan;
}

}  // namespace kopix::detail
