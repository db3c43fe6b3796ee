#include <kopix/filter_plan.hpp>

#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/storage.hpp>

#include "backend/dispatch.hpp"
#include "engine/stencil/long_stencil.hpp"
#include "ops/filter/direct_filter.hpp"

namespace kopix {
namespace {

using detail::col_axis;
using detail::FilterSpec;
using detail::Region;
using detail::row_axis;

/// A launch is split only between columns, so the work items of one column must fit one launch.
constexpr std::int64_t max_extent = std::int64_t{1} << 32;

/// The workspace starts with these: the vertical taps, then the horizontal ones.
std::vector<double> all_taps(const FilterOptions& options) {
  std::vector<double> taps;
  for (const Numbers* axis : {&options.vertical, &options.horizontal}) {
    if (axis->values().empty()) taps.push_back(1.0);
    taps.insert(taps.end(), axis->values().begin(), axis->values().end());
  }
  return taps;
}

/// Filters down the columns into `between`, and from there along the rows. The intermediate image is stored
/// transposed, so that both passes filter along the slow axis.
template <class Exec>
void run_in_two_passes(const Exec& exec, const FilterSpec& whole, const double* vertical_taps,
                       const double* horizontal_taps, double* between) {
  const Shape shape = whole.destination.shape();
  const Region intermediate = detail::make_dense_region(
      between, ElementType::f64,
      {shape.frames, whole.sources[0].extents[col_axis], shape.rows, shape.channels});

  FilterSpec first = whole;
  first.destination = intermediate.swapped(row_axis, col_axis);
  first.divisor = 1;
  detail::run_long_stencil(exec, "filter", first, vertical_taps);

  FilterSpec second = whole;
  second.sources = {intermediate};
  second.destination = whole.destination.swapped(row_axis, col_axis);
  second.vertical = whole.horizontal;
  // A column of the constant border skipped the first pass, so its value is filtered here.
  second.border_value =
      std::transform_reduce(whole.vertical.taps.begin(), whole.vertical.taps.end(), 0.0, std::plus{},
                            [&](double tap) { return tap * whole.border_value; });
  detail::run_long_stencil(exec, "filter", second, horizontal_taps);
}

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
  return sizeof(double) * (all_taps(options).size() + static_cast<std::size_t>(source_shape.elements()));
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
  Kokkos::deep_copy(exec,
                    Kokkos::View<double*, MemorySpace, Unmanaged>(
                        reinterpret_cast<double*>(m_workspace.data()), taps.size()),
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

  auto* const vertical_taps = reinterpret_cast<double*>(m_workspace.data());
  double* const horizontal_taps = vertical_taps + whole.vertical.count();
  double* const between = horizontal_taps + whole.horizontal.count();
  if (std::abs(source.strides[row_axis]) >= std::abs(source.strides[col_axis]))
    return run_in_two_passes(exec, whole, vertical_taps, horizontal_taps, between);
  run_in_two_passes(exec, detail::transposed(whole), horizontal_taps, vertical_taps, between);
}

#define KOPIX_INSTANTIATE(Exec) template class FilterPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
