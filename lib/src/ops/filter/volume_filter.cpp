#include <algorithm>

#include "backend/dispatch.hpp"
#include "engine/volume/volume_stencil.hpp"
#include "ops/filter/direct_filter.hpp"

namespace kopix::detail {

template <class Exec>
void run_volume_filter(const Exec& exec, std::string_view operation, const FilterSpec& spec) {
  if (spec.destination.empty()) return;
  const FilterSpec ordered = in_volume_order(spec);
  with_working_type(spec.real_sum_type(), [&](auto zero) {
    using Sum = decltype(zero);
    spec.most_taps() <= few_volume_taps ? run_volume_stencil<Sum, few_volume_taps>(exec, operation, ordered)
                                        : run_volume_stencil<Sum, max_volume_taps>(exec, operation, ordered);
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_volume_filter(const Exec&, std::string_view, const FilterSpec&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
