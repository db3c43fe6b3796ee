#include "backend/dispatch.hpp"
#include "engine/weights/weighted_window.hpp"
#include "ops/morphology/extremes.hpp"

namespace kopix::detail {

template <class Exec>
void run_footprint_extremes(const Exec& exec, WeightedSpec footprint, Extreme extreme) {
  const double sign = extreme == Extreme::least ? -1 : 1;
  for (double& weight : footprint.weights) weight = weight != 0 ? sign : 0;
  const WindowSpec& window = footprint.window;
  with_working_type(working_type(window.source.type, window.destination.type), [&](auto zero) {
    run_weighted_window<Maximising, decltype(zero), weight_pieces[1]>(exec, footprint, sign);
  });
}

#define KOPIX_INSTANTIATE(Exec) template void run_footprint_extremes(const Exec&, WeightedSpec, Extreme);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
