#include <kopix/filter.hpp>

#include <kopix/engine/stencil.hpp>

#include "dispatch.hpp"

namespace kopix::detail {

template <class Exec>
void run_filter(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
                const FilterOptions& options) {
  const FilterSpec spec = make_filter_spec(operation, source, destination, options);
  if (needs_plan(options)) {
    fail(operation, "there are ", std::max(spec.horizontal.count(), spec.vertical.count()),
         " taps on one axis; more than ", max_direct_taps, " take a kopix::FilterPlan");
  }
  switch (spec.accumulator) {
    case Accumulator::f32:
      return run_stencil<AnyTypeAs<float>, AnyTypeAs<float>>(exec, operation, spec);
    case Accumulator::u32:
      return run_stencil<decltype(access_to<std::uint32_t>(SmallTypes{})), AnyTypeAs<float>>(exec, operation,
                                                                                             spec);
    case Accumulator::f64:
      return run_stencil<AnyTypeAs<double>, AnyTypeAs<double>>(exec, operation, spec);
  }
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_filter(const Exec&, std::string_view, const Region&, const Region&, const FilterOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
