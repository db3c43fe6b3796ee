#include <kopix/filter_plan.hpp>

#include <span>
#include <utility>
#include <vector>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "engine/stencil/long_stencil.hpp"
#include "ops/filter/direct_filter.hpp"

namespace kopix {
namespace {

using detail::FilterSpec;
using detail::Region;

/// A launch is split only between lines, so the work items of one line must fit one launch.
constexpr std::int64_t max_extent = std::int64_t{1} << 32;

/// The vertical taps, then the horizontal ones.
std::vector<double> all_taps(const FilterOptions& options) {
  std::vector<double> taps;
  for (const Numbers* axis : {&options.vertical, &options.horizontal}) {
    if (axis->values().empty()) taps.push_back(1.0);
    taps.insert(taps.end(), axis->values().begin(), axis->values().end());
  }
  return taps;
}

/// The workspace holds the image between the passes, the sums of tiles, and the taps. These count f64.
struct WorkspaceLayout {
  std::int64_t tile_sums;
  std::int64_t taps;

  WorkspaceLayout(const Shape& source, const FilterOptions& options)
      : tile_sums(
            options.horizontal.values().empty() || options.vertical.values().empty() ? 0 : source.elements()),
        taps(tile_sums + detail::most_tile_sums(source, options)) {}
};

}  // namespace

template <class Exec>
std::size_t FilterPlan<Exec>::workspace_bytes(const Shape& source_shape, const FilterOptions& options) {
  detail::check_shape("FilterPlan", source_shape);
  detail::check_filter_options("FilterPlan", options);
  if (!needs_plan(options)) return 0;
  if (std::max(source_shape.rows, source_shape.cols) > max_extent) {
    detail::fail("FilterPlan", "the source is ", source_shape,
                 ", but long filters take at most 2^32 rows or columns");
  }
  return sizeof(double) *
         (static_cast<std::size_t>(WorkspaceLayout(source_shape, options).taps) + all_taps(options).size());
}

template <class Exec>
FilterPlan<Exec>::FilterPlan(const Exec& exec, const Shape& source_shape, FilterOptions options)
    : m_source_shape(source_shape), m_options(std::move(options)) {
  const std::size_t bytes = workspace_bytes(m_source_shape, m_options);
  if (bytes == 0) return;
  using MemorySpace = typename Exec::memory_space;
  m_workspace = detail::allocate_bytes<MemorySpace>("FilterPlan", "kopix::FilterPlan::workspace", bytes);

  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  const std::vector<double> taps = all_taps(m_options);
  double* const place =
      reinterpret_cast<double*>(m_workspace.data()) + WorkspaceLayout(m_source_shape, m_options).taps;
  Kokkos::deep_copy(exec, Kokkos::View<double*, MemorySpace, Unmanaged>(place, taps.size()),
                    Kokkos::View<const double*, Kokkos::HostSpace, Unmanaged>(taps.data(), taps.size()));
  exec.fence("kopix::FilterPlan::taps");
}

template <class Exec>
void FilterPlan<Exec>::run(const Exec& exec, const Region& source, const Region& destination) const {
  const FilterSpec whole = detail::make_filter_spec("filter", source, destination, m_options);
  if (destination.empty()) return;
  // A broadcast source counts with its broadcast shape only if there is an intermediate image, which must
  // hold it.
  const bool is_direct = !needs_plan(m_options);
  detail::check_fits_plan(
      "filter", "source",
      is_direct && source.shape() == m_source_shape ? m_source_shape : whole.sources[0].shape(),
      m_source_shape);
  if (is_direct) return detail::run_direct_filter(exec, "filter", whole);

  const WorkspaceLayout layout(m_source_shape, m_options);
  auto* const workspace = reinterpret_cast<double*>(m_workspace.data());
  const std::span tile_sums(workspace + layout.tile_sums, workspace + layout.taps);
  for (const detail::LongPass& pass :
       detail::plan_long_filter(whole, m_options.part_origin, m_workspace.data())) {
    const double* const taps = workspace + layout.taps + (pass.is_horizontal ? whole.vertical.count() : 0);
    if (whole.accumulator == detail::Accumulator::f32) {
      detail::run_long_pass(exec, "filter", pass, taps,
                            std::span(reinterpret_cast<float*>(tile_sums.data()), tile_sums.size()));
    } else {
      detail::run_long_pass(exec, "filter", pass, taps, tile_sums);
    }
  }
}

#define KOPIX_INSTANTIATE(Exec) template class FilterPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
