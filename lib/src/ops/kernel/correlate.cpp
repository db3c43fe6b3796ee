#include <kopix/correlate.hpp>

#include <algorithm>

#include "backend/dispatch.hpp"
#include "engine/weights/square_plan.hpp"
#include "engine/weights/square_sums.hpp"
#include "engine/weights/weighted_window.hpp"

namespace kopix::detail {
namespace {

template <int Side = 3, class Exec>
void run_square(const Exec& exec, const SquarePlan& plan) {
  if constexpr (Side < max_square_side) {
    if (plan.packs.window.size[row_axis] > Side) return run_square<Side + 2>(exec, plan);
  }
  with_type_in(TypeList<float, std::uint16_t, std::uint8_t>{}, plan.packs.window.source.type, [&](auto zero) {
    run_packs<decltype(zero)>(exec, plan.packs, SquareSums<Side>(plan.weights));
  });
}

}  // namespace

template <class Exec>
void run_kernel(const Exec& exec, const Region& source, const Region& destination,
                const KernelOptions& options, Centre centre, ElementType precision) {
  const std::string_view operation = kernel_operation(centre);
  check_direct_weights(operation, options.weights,
                       centre == Centre::plain ? "a kopix::CorrelationPlan" : "a kopix::ConvolutionPlan");
  const WeightedSpec spec = make_weighted_spec(
      make_window_spec(operation, {"source", source}, destination, per_axis(options.weights.shape()),
                       surroundings_of(options), centre),
      options.weights, centre);
  const ElementType sum_type = sum_type_of(spec, precision);
  if (destination.empty()) return;
  // The fewest pieces, and of those the shortest, take the fewest loads.
  const int piece = std::ranges::min(
      weight_pieces, {}, [&](int length) { return divide_up(spec.window.size[row_axis], length); });
  if (sum_type == ElementType::f64) return run_weighted_window<Summing, double, weight_pieces[1]>(exec, spec);
  if (const std::optional<SquarePlan> square = plan_square(spec)) return run_square(exec, *square);
  if (piece == weight_pieces[0]) return run_weighted_window<Summing, float, weight_pieces[0]>(exec, spec);
  if (piece == weight_pieces[1]) return run_weighted_window<Summing, float, weight_pieces[1]>(exec, spec);
  run_weighted_window<Summing, float, weight_pieces[2]>(exec, spec);
}

#define KOPIX_INSTANTIATE(Exec)                                                                     \
  template void run_kernel(const Exec&, const Region&, const Region&, const KernelOptions&, Centre, \
                           ElementType);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
