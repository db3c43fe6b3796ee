#include <kopix/warp.hpp>

#include <cmath>
#include <numbers>
#include <vector>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "engine/warp/warp.hpp"
#include "ops/filter/direct_filter.hpp"
#include "plan/workspace_image.hpp"

namespace kopix {
namespace detail {
namespace {

/// A pixel's share in a coefficient of the spline falls by 0.268 with each step. Past this radius, all shares
/// together are below the working type's rounding.
int prefilter_radius(ElementType working) {
  return working == ElementType::f32 ? 14 : 28;
}

std::vector<double> prefilter_taps(ElementType working) {
  const int radius = prefilter_radius(working);
  std::vector<double> taps;
  for (int k = -radius; k <= radius; ++k)
    taps.push_back(std::numbers::sqrt3 * std::pow(std::numbers::sqrt3 - 2, std::abs(k)));
  return taps;
}

Beyond beyond_for(const WarpOptions& options) {
  if (options.border == Border::wrap && options.ends_at_centres) return Beyond::wrapped;
  // Such a constant would spoil the coefficients far into the frame.
  const bool spoils = options.order == 3 && !std::isfinite(options.border_value);
  return options.border == Border::constant && (options.ends_at_centres || spoils) ? Beyond::missing
                                                                                   : Beyond::border;
}

/// The coefficients repeat as the pixels do, unless the border is flat. Then they only become flat further
/// out.
int margin_for(const WarpOptions& options, ElementType working) {
  const bool is_flat = options.border == Border::nearest || options.border == Border::constant;
  return is_flat && options.prefilter && beyond_for(options) == Beyond::border ? prefilter_radius(working)
                                                                               : 0;
}

Shape with_margin(const Shape& shape, std::int64_t margin) {
  return {shape.frames, shape.rows + 2 * margin, shape.cols + 2 * margin, shape.channels};
}

Region matched_map(const WarpCall& call, const Region& map) {
  const Shape wanted{call.destination.extents[frame_axis], call.destination.extents[row_axis],
                     call.destination.extents[col_axis], 2};
  if (map.shape() != wanted && map.shape() != Shape{1, wanted.rows, wanted.cols, 2}) {
    fail(call.operation, "the map is ", map.shape(), ", but must be ", wanted,
         ", or one frame of that (frames x rows x columns x channels)");
  }
  if (is_integer(map.type)) fail(call.operation, "the map holds ", map.type, ", but must hold f32 or f64");
  check_overlap(call.operation, "the map", map, call.destination, InPlace::refused);
  return broadcast(map, wanted);
}

WarpTask checked_task(const WarpCall& call, const WarpOptions& options) {
  const std::string_view operation = call.operation;
  const Region& destination = call.destination;
  validate(options);
  check_destination(operation, destination);
  const Region source = match_frames_and_channels(operation, "source", call.source, destination);
  check_overlap(operation, "source", source, destination, InPlace::refused);
  check_window_extents(operation, source.shape());
  check_window_extents(operation, destination.shape(), "destination");
  if (source.empty() && !destination.empty())
    fail(operation, "source is empty, so it cannot fill a destination of ", destination.shape());
  const AffineMap& common = call.common;
  for (int axis = 0; axis < 2; ++axis) {
    for (const double value : {common.matrix[axis][0], common.matrix[axis][1], common.offset[axis]})
      check_finite(operation, "a number of the affine map", value, ElementType::f64);
  }
  if (call.of_each_frame && std::ssize(*call.of_each_frame) != destination.extents[frame_axis]) {
    fail(operation, "there are ", call.of_each_frame->size(), " affine maps, but destination has ",
         destination.extents[frame_axis], " frames");
  }
  const bool is_constant = options.border == Border::constant;
  if (is_constant)
    check_no_overflow(operation, "border_value", options.border_value,
                      working_type(source.type, destination.type));
  const Beyond beyond = beyond_for(options);
  return {.operation = operation,
          .source = source,
          .destination = destination,
          .geometry = {common, call.of_each_frame ? call.of_each_frame->data() : nullptr,
                       call.map ? std::optional(matched_map(call, *call.map)) : std::nullopt},
          .border = beyond == Beyond::border ? options.border : Border::mirror,
          .border_value = is_constant ? options.border_value : 0,
          .missing = is_constant ? options.border_value : not_a_number,
          .beyond = beyond};
}

/// Makes the coefficients of `source`, which is the task's before it was broadcast, and interpolates those.
template <class Exec>
void run_spline(const Exec& exec, WarpTask task, const Region& source, const WarpOptions& options,
                ElementType working, std::byte* workspace) {
  task.margin = margin_for(options, working);
  const Region coefficients =
      workspace_image(workspace, working, per_axis(with_margin(source.shape(), task.margin)), source);
  const std::vector<double> taps = options.prefilter ? prefilter_taps(working) : std::vector{1.0};
  FilterOptions prefilter;
  prefilter.horizontal = prefilter.vertical = taps;
  prefilter.border = task.border;
  prefilter.border_value = task.border_value;
  FilterSpec spec = make_filter_spec(task.operation, source,
                                     coefficients.sliced(row_axis, 0, source.extents[row_axis])
                                         .sliced(col_axis, 0, source.extents[col_axis]),
                                     prefilter);
  // The filter goes on into the border, which the stencil engine allows as far as its taps' radius.
  spec.destination = coefficients;
  spec.horizontal.first -= task.margin;
  spec.vertical.first -= task.margin;
  run_direct_filter(exec, task.operation, spec);
  task.source = match_frames_and_channels(task.operation, "source", coefficients, task.destination);
  with_working_type(working,
                    [&](auto zero) { run_warp_task<CubicSpline, Exactly<decltype(zero)>>(exec, task); });
}

template <class Exec>
void run_plain(const Exec& exec, const WarpTask& task, std::int64_t order) {
  with_working_type(working_type(task.source.type, task.destination.type), [&](auto zero) {
    using Any = AnyTypeAs<decltype(zero)>;
    order == 0 ? run_warp_task<NearestPixel, Any>(exec, task) : run_warp_task<Bilinear, Any>(exec, task);
  });
}

}  // namespace

template <class Exec>
void run_warp(const Exec& exec, const WarpCall& call, const WarpPlan<Exec>& plan) {
  const WarpTask task = checked_task(call, plan.m_options);
  check_fits_plan(call.operation, "source", call.source.shape(), plan.m_source_shape);
  if (plan.m_options.order == 3) {
    check_plan_type(call.operation, "source", call.source.type, plan.m_working);
    check_plan_type(call.operation, "destination", call.destination.type, plan.m_working);
  }
  if (call.destination.empty()) return;
  if (plan.m_options.order != 3) return run_plain(exec, task, plan.m_options.order);
  run_spline(exec, task, call.source, plan.m_options, plan.m_working, plan.m_workspace.data());
}

template <class Exec>
void run_warp(const Exec& exec, const WarpCall& call, const WarpOptions& options) {
  const WarpPlan<Exec> plan(exec, call.source.shape(), working_type(call.source.type, call.destination.type),
                            options);
  run_warp(exec, call, plan);
  if (plan.workspace_bytes() > 0) exec.fence("kopix::warp::one_call");
}

}  // namespace detail

template <class Exec>
std::size_t WarpPlan<Exec>::workspace_bytes(const Shape& source_shape, ElementType source_type,
                                            const WarpOptions& options) {
  validate(options);
  detail::check_shape("WarpPlan", source_shape);
  detail::check_window_extents("warp", source_shape);
  if (options.order != 3 || source_shape.empty()) return 0;
  const ElementType working = working_type(source_type);
  return detail::workspace_image_bytes(
      working, detail::with_margin(source_shape, detail::margin_for(options, working)));
}

template <class Exec>
WarpPlan<Exec>::WarpPlan(const Exec& /*exec*/, const Shape& source_shape, ElementType source_type,
                         const WarpOptions& options)
    : m_source_shape(source_shape), m_working(working_type(source_type)), m_options(options) {
  const std::size_t bytes = workspace_bytes(source_shape, source_type, options);
  if (bytes > 0)
    m_workspace =
        detail::allocate_bytes<typename Exec::memory_space>("WarpPlan", "kopix::WarpPlan::workspace", bytes);
}

#define KOPIX_INSTANTIATE(Exec)                                                                \
  template class WarpPlan<Exec>;                                                               \
  template void detail::run_warp(const Exec&, const detail::WarpCall&, const WarpPlan<Exec>&); \
  template void detail::run_warp(const Exec&, const detail::WarpCall&, const WarpOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
