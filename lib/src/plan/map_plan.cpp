#include <kopix/detail/plan/map_plan.hpp>

#include <algorithm>
#include <bit>

#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

/// Whether aligning the destination to packs also aligns the source, on every row.
bool aligns_with_destination(const Walk& walk, const Region& source, int pack) {
  const Region& destination = walk.operands[0];
  for (int axis = 1; axis < walk.rank; ++axis) {
    if ((source.strides[axis] - destination.strides[axis]) % pack != 0) return false;
  }
  return (element_address(source) - element_address(destination)) % pack == 0;
}

int margin_for(const Walk& walk, int pack) {
  std::int64_t margin = 0;
  for (const Region& source : walk.sources()) {
    const std::int64_t elements = word_overreach / size_of(source.type);
    if (elements > 1 && source.strides[0] != 0 && !aligns_with_destination(walk, source, pack)) {
      margin = std::max(margin, elements);
    }
  }
  return static_cast<int>(margin);
}

/// Rows under 16 elements, such as the channels of a pixel, are mostly head and tail. The relayout engine is
/// faster for them.
bool repeats_along_rows(const Walk& walk) {
  constexpr std::int64_t shortest_row = 16;
  const auto stands_still = [](const Region& source) { return source.strides[0] == 0; };
  return walk.sources().size() > 1 && walk.extents()[0] >= shortest_row && walk.operands[0].strides[0] == 1 &&
         walk.operands[1].strides[0] == 1 && std::ranges::all_of(walk.sources().subspan(1), stands_still);
}

}  // namespace

int axis_of_reuse(const Walk& walk) {
  constexpr std::int64_t cached_elements = 1 << 16;
  std::int64_t inner_elements = 1;
  for (int axis = 1; axis < walk.rank; ++axis) {
    inner_elements *= walk.extents()[axis - 1];
    const auto repeats = [&](const Region& source) { return source.strides[axis] == 0; };
    if (inner_elements > cached_elements && std::ranges::any_of(walk.sources(), repeats)) return axis;
  }
  return 0;
}

MapPath choose_path(const Walk& walk) {
  if (repeats_along_rows(walk)) return MapPath::repeating;
  if (!std::ranges::all_of(walk.all(), [](const Region& operand) { return operand.strides[0] == 1; })) {
    return MapPath::general;
  }
  return walk.rank == 1 ? MapPath::flat : MapPath::rows;
}

std::string_view name_of(MapPath path) {
  constexpr std::array<std::string_view, 4> names{"flat", "rows", "repeating", "general"};
  return names.at(static_cast<std::size_t>(path));
}

MapPlan plan_map(const Walk& walk, const ChunkShape& chunk) {
  MapPlan plan{.path = choose_path(walk), .counts = walk.extents()};
  if (plan.path != MapPath::general) plan.margin = margin_for(walk, chunk.pack);

  // Short rows get fewer lanes, so that several rows share a warp.
  const std::int64_t packs = std::max<std::int64_t>(walk.extents()[0] / chunk.pack, 1);
  const auto wanted_lanes = std::bit_ceil(static_cast<std::uint64_t>(divide_up(packs, chunk.packs_per_lane)));
  plan.lanes = static_cast<int>(std::min<std::uint64_t>(wanted_lanes, chunk.max_lanes));
  const bool has_long_rows = plan.lanes == chunk.max_lanes;
  // Long rows also get fewer lanes if whole chunks would add more than a sixteenth of idle packs. One access
  // of the lanes should still fill a cache line.
  constexpr int fewest_lanes = 8;
  const auto leaves_many_idle = [&] {
    return 16 * round_up(packs, std::int64_t{plan.lanes} * chunk.packs_per_lane) > 17 * packs;
  };
  while (has_long_rows && plan.path == MapPath::rows && plan.lanes > fewest_lanes && leaves_many_idle())
    plan.lanes /= 2;
  const std::int64_t packs_per_chunk = std::int64_t{plan.lanes} * chunk.packs_per_lane;
  plan.chunk_length = packs_per_chunk * chunk.pack;
  plan.counts[0] = divide_up(packs, packs_per_chunk);

  // The axis along which a source repeats is numbered first. Neighbouring chunks then read the same piece of
  // that source, and find it in the cache.
  if (has_long_rows) {
    const auto reused = plan.order.begin() + axis_of_reuse(walk);
    std::rotate(plan.order.begin(), reused, reused + 1);
  }
  return plan;
}

std::ostream& operator<<(std::ostream& out, const MapPlan& plan) {
  out << name_of(plan.path) << ": chunks of " << plan.chunk_length << " on " << plan.lanes
      << " lanes, margin " << plan.margin << ", counts";
  for (const int axis : plan.order) out << ' ' << plan.counts[axis];
  return out;
}

}  // namespace kopix::detail
