#include <kopix/astronomy.hpp>

#include <kopix/chain.hpp>
#include <kopix/combine.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"

namespace kopix {
namespace detail {
namespace {

constexpr std::string_view overscan_name = "overscan";

int axis_of(const OverscanOptions& options) {
  return options.axis == OverscanAxis::cols ? col_axis : row_axis;
}

Shape checked_levels_shape(Shape shape, const OverscanOptions& options) {
  check_shape(overscan_name, shape);
  std::int64_t& extent = options.axis == OverscanAxis::cols ? shape.cols : shape.rows;
  if (options.count < 1 || options.first < 0 || options.first > extent - options.count) {
    fail(overscan_name, "the overscan is ", options.count,
         options.axis == OverscanAxis::cols ? " columns" : " rows", " from ", options.first,
         ", but must be at least one of the frame's ", extent);
  }
  extent = 1;
  return shape;
}

/// A clipped mean is added up by rank, and so has the same bits in any layout and band. This one clips
/// nothing.
CombineOptions combination_for(Average method) {
  if (method == Average::median) return {Combination::median};
  return {Combination::sigma_clip, 1e30, 1, Spread::standard_deviation};
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t OverscanPlan<Exec>::workspace_bytes(const Shape& shape, ElementType type,
                                                const OverscanOptions& options) {
  return image_bytes(working_type(type), detail::checked_levels_shape(shape, options));
}

template <class Exec>
OverscanPlan<Exec>::OverscanPlan(const Exec& /*exec*/, const Shape& shape, ElementType type,
                                 const OverscanOptions& options)
    : m_shape(shape),
      m_options(options),
      m_levels("kopix::OverscanPlan::levels", working_type(type),
               detail::checked_levels_shape(shape, options)) {}

template <class Exec>
void OverscanPlan<Exec>::run(const Exec& exec, const detail::Region& source,
                             const detail::Region& destination) const {
  using namespace detail;
  const Shape shape = destination.shape();
  const int axis = axis_of(m_options);
  Shape planned = m_shape;
  if (axis == col_axis) planned.rows = std::min(planned.rows, shape.rows);
  check_destination(overscan_name, destination);
  check_fits_plan(overscan_name, "destination", shape, planned);
  check_plan_type(overscan_name, "source", source.type, m_levels.type());
  const Region frames = match_shape(overscan_name, "source", source, destination);
  check_overlap(overscan_name, "source", frames, destination, InPlace::allowed);
  if (shape.empty()) return;
  const Region levels = region_of(m_levels)
                            .sliced(frame_axis, 0, shape.frames)
                            .sliced(row_axis, 0, axis == col_axis ? shape.rows : 1);
  run_combine(exec, overscan_name, axis, frames.sliced(axis, m_options.first, m_options.count), levels,
              combination_for(m_options.method));
  ChainSpec subtraction;
  subtraction.add(overscan_name, {Link::Kind::sum_with_image, -1}, broadcast(levels, shape));
  run_chain(exec, overscan_name, frames, destination, subtraction);
}

#define KOPIX_INSTANTIATE(Exec) template class OverscanPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
