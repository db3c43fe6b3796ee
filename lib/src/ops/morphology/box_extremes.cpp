#include "backend/dispatch.hpp"
#include "engine/extremes/box_tiles.hpp"
#include "ops/morphology/extremes.hpp"

namespace kopix::detail {

template <class Exec>
void run_box_extremes(const Exec& exec, const WindowSpec& box, Extreme extreme) {
  const BoxTilePlan plan = plan_box_tiles(box);
  if (size_of(box.source.type) < 4) {
    // Wider elements are bound by memory in a small box, and would gain nothing from a kernel of its own.
    const bool is_small = box.size[row_axis] <= small_box_side && box.size[col_axis] <= small_box_side;
    return is_small ? run_box_tiles<PairedCells, true>(exec, plan, extreme)
                    : run_box_tiles<PairedCells>(exec, plan, extreme);
  }
  if (box.source.type == ElementType::f32)
    return run_box_tiles<WholeCells<Exactly<float>>>(exec, plan, extreme);
  run_box_tiles<WholeCells<Access<double, double, std::uint32_t, std::int32_t>>>(exec, plan, extreme);
}

#define KOPIX_INSTANTIATE(Exec) template void run_box_extremes(const Exec&, const WindowSpec&, Extreme);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
