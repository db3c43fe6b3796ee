#include <kopix/filter_plan.hpp>

#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>
#include <kopix/filter.hpp>

#include "backend/dispatch.hpp"
#include "engine/stencil/long_stencil.hpp"
#include "ops/filter/direct_filter.hpp"
#include "ops/filter/filter_stages.hpp"
#include "plan/workspace_image.hpp"

namespace kopix {
namespace detail {
namespace {

template <class Exec>
void run_stage(const Exec& exec, const FilterStage& stage, const FilterSpec& unswapped, double* workspace) {
  const FilterSpec spec = swapped(unswapped, frame_axis, stage.axis);
  if (!needs_plan(stage.options)) return run_direct_filter(exec, "filter", spec);
  const auto room = static_cast<std::size_t>(stage.taps - stage.tile_sums);
  for (const LongPass& pass : plan_long_filter(spec, stage.options.part_origin,
                                               reinterpret_cast<std::byte*>(workspace + stage.between))) {
    const double* const taps = workspace + stage.taps + (pass.is_horizontal ? spec.vertical.count() : 0);
    with_working_type(spec.real_sum_type(), [&](auto zero) {
      run_long_pass(exec, "filter", pass, taps,
                    std::span(reinterpret_cast<decltype(zero)*>(workspace + stage.tile_sums), room));
    });
  }
}

/// Filters across the frames into the start of the workspace, and from there within them.
template <class Exec>
void run_two_stages(const Exec& exec, const std::vector<FilterStage>& stages, const FilterSpec& whole,
                    const FilterOptions& options, double* workspace) {
  const Region& source = whole.sources[0];
  PerAxis extents = source.extents;
  extents[frame_axis] = whole.destination.extents[frame_axis];
  const Region between =
      workspace_image(reinterpret_cast<std::byte*>(workspace), whole.real_sum_type(), extents, source);
  const Origin origin = options.origin.value_or(Origin{});
  FilterOptions across = options;
  across.horizontal = across.vertical = {};
  across.divisor = 1;
  across.origin = Origin{0, 0, origin.frame};
  FilterOptions within = options;
  within.depth = {};
  within.origin = Origin{origin.row, origin.col};
  // The constant border round a frame skips the first stage, so its value is filtered here.
  within.border_value =
      std::transform_reduce(whole.depth.taps.begin(), whole.depth.taps.end(), 0.0, std::plus{},
                            [&](double tap) { return tap * whole.border_value; });
  const FilterSpec second = make_filter_spec("filter", between, whole.destination, within);
  run_stage(exec, stages[0], make_filter_spec("filter", source, between, across), workspace);
  run_stage(exec, stages[1], second, workspace);
}

}  // namespace
}  // namespace detail

template <class Exec>
std::size_t FilterPlan<Exec>::workspace_bytes(const Shape& source_shape, const FilterOptions& options) {
  detail::check_shape("FilterPlan", source_shape);
  detail::check_filter_options("FilterPlan", options);
  const std::vector<detail::FilterStage> stages = detail::stages_of(source_shape, options);
  return stages.empty() ? 0 : sizeof(double) * static_cast<std::size_t>(stages.back().end);
}

template <class Exec>
FilterPlan<Exec>::FilterPlan(const Exec& exec, const Shape& source_shape, FilterOptions options)
    : m_source_shape(source_shape), m_options(std::move(options)) {
  const std::size_t bytes = workspace_bytes(m_source_shape, m_options);
  if (bytes == 0) return;
  using MemorySpace = typename Exec::memory_space;
  m_workspace = detail::allocate_bytes<MemorySpace>("FilterPlan", "kopix::FilterPlan::workspace", bytes);

  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  for (const detail::FilterStage& stage : detail::stages_of(m_source_shape, m_options)) {
    if (stage.end == stage.taps) continue;
    const std::vector<double> taps = stage.all_taps();
    double* const place = reinterpret_cast<double*>(m_workspace.data()) + stage.taps;
    Kokkos::deep_copy(exec, Kokkos::View<double*, MemorySpace, Unmanaged>(place, taps.size()),
                      Kokkos::View<const double*, Kokkos::HostSpace, Unmanaged>(taps.data(), taps.size()));
    exec.fence("kopix::FilterPlan::taps");
  }
}

template <class Exec>
void FilterPlan<Exec>::run(const Exec& exec, const detail::Region& source,
                           const detail::Region& destination) const {
  const detail::FilterSpec whole = detail::make_filter_spec("filter", source, destination, m_options);
  if (destination.empty()) return;
  // A broadcast source counts with its broadcast shape only if there is an intermediate image, which must
  // hold it.
  const bool is_direct = !needs_plan(m_options);
  detail::check_fits_plan(
      "filter", "source",
      is_direct && source.shape() == m_source_shape ? m_source_shape : whole.sources[0].shape(),
      m_source_shape);
  if (is_direct) return detail::run_short_filter(exec, "filter", whole, m_options);

  const std::vector<detail::FilterStage> stages = detail::stages_of(m_source_shape, m_options);
  auto* const workspace = reinterpret_cast<double*>(m_workspace.data());
  if (stages.size() == 1) return detail::run_stage(exec, stages[0], whole, workspace);
  detail::run_two_stages(exec, stages, whole, m_options, workspace);
}

#define KOPIX_INSTANTIATE(Exec) template class FilterPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
