#include <kopix/detail/plan/relayout_plan.hpp>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/map_plan.hpp>

namespace kopix::detail {
namespace {

constexpr int no_axis = -1;
constexpr int max_tile_axes = 3;
/// Keeps the number of a tile's items under SmallDivisor's limit of 2^15.
constexpr std::int64_t max_tile_elements = 1 << 14;
/// With smaller tiles or shorter runs, the strided map kernel is faster.
constexpr std::int64_t min_tile_elements = 256;
constexpr std::int64_t min_run = 16;

/// The axes over which an operand is contiguous, in either direction.
struct Run {
  int inner = no_axis;
  int outer = no_axis;
};

int axis_with_stride(const Region& operand, std::int64_t stride) {
  for (int axis = 0; axis < axis_count; ++axis) {
    if (operand.extents[axis] > 1 && std::abs(operand.strides[axis]) == stride) return axis;
  }
  return no_axis;
}

Run run_of(const Region& operand) {
  const int inner = axis_with_stride(operand, 1);
  return {inner, inner == no_axis ? no_axis : axis_with_stride(operand, operand.extents[inner])};
}

/// Channels must advance evenly along a run, so that the kernel can follow them.
bool can_group(const Walk& walk) {
  const ChannelTrack& channel = walk.channel;
  return walk.rank > 1 && walk.extents()[0] <= max_group &&
         walk.operands[0].strides[1] == walk.extents()[0] &&
         (channel.steps[0] * walk.extents()[0] - channel.steps[1]) % channel.count == 0;
}

std::int64_t product(const PerAxis& extents) {
  return extents[0] * extents[1] * extents[2] * extents[3];
}

class RelayoutPlanner {
 public:
  RelayoutPlanner(const Walk& walk, const RelayoutTuning& tuning) : m_walk(walk), m_tuning(tuning) {
    m_runs[0] = {0, can_group(walk) ? 1 : no_axis};
    for (int k = 1; k < walk.operand_count; ++k) m_runs[k] = run_of(walk.operands[k]);
  }

  /// The source keeps its own number of channels, and every tile holds them all.
  void reorder(int axis, const ChannelOrder& order) {
    m_reordered_axis = axis;
    m_order = order;
    m_walk.operands[1].extents[axis] = order.source_channels;
    m_runs[1] = run_of(m_walk.operands[1]);
  }

  [[nodiscard]] std::optional<RelayoutPlan> plan() const {
    if (m_walk.operands[0].strides[0] != 1) return std::nullopt;
    for (int bytes = m_tuning.tile_bytes;; bytes /= 2) {
      const PerAxis tile = grown_tile(bytes);
      if (product(tile) < min_tile_elements) return std::nullopt;
      const std::optional<RelayoutPlan> plan = lay_out(tile);
      if (!plan) return plan;
      if (plan->staged_bytes <= m_tuning.max_staged_bytes) return for_unaligned(*plan).value_or(*plan);
    }
  }

 private:
  /// Unaligned tiles read the columns at their edges twice, so they gain from long runs. The tile is cut by a
  /// quarter along the source's run, to make room in scratch for those columns.
  [[nodiscard]] std::optional<RelayoutPlan> for_unaligned(const RelayoutPlan& usual) const {
    const int source_run = m_runs[1].inner;
    if (m_tuning.unaligned_tile_bytes == 0 || is_aligned(usual) || m_reordered_axis != no_axis ||
        size_of(m_walk.operands[0].type) != size_of(m_walk.operands[1].type) || source_run <= 0 ||
        usual.counts[0] == 1 || usual.counts[source_run] == 1) {
      return std::nullopt;
    }
    RelayoutPlanner wider = *this;
    wider.m_tuning.alignment = 2 * m_tuning.pack;
    PerAxis tile = grown_tile(m_tuning.unaligned_tile_bytes);
    tile[source_run] -= tile[source_run] / 4;
    const std::optional<RelayoutPlan> plan = wider.lay_out(tile);
    return plan && plan->staged_bytes <= m_tuning.max_staged_bytes ? plan : std::nullopt;
  }

  /// An operand's extent in a tile.
  [[nodiscard]] std::int64_t extent_in(const PerAxis& tile, int operand, int axis) const {
    const Region& region = m_walk.operands[operand];
    if (axis == no_axis || region.strides[axis] == 0) return 1;
    return axis == m_reordered_axis ? region.extents[axis] : tile[axis];
  }

  [[nodiscard]] bool fits(const PerAxis& tile, int budget) const {
    std::int64_t bytes = 0;
    for (int k = 1; k < m_walk.operand_count; ++k) {
      std::int64_t part = size_of(m_walk.operands[k].type);
      for (int axis = 0; axis < m_walk.rank; ++axis) part *= extent_in(tile, k, axis);
      bytes += part;
    }
    return bytes <= budget && product(tile) <= max_tile_elements &&
           std::ranges::count(tile, 1) >= axis_count - max_tile_axes;
  }

  /// Doubles the tile again and again, each time so as to lengthen the shortest run.
  [[nodiscard]] PerAxis grown_tile(int budget) const {
    const PerAxis& extents = m_walk.extents();
    PerAxis tile{1, 1, 1, 1};
    if (m_reordered_axis != no_axis) tile[m_reordered_axis] = extents[m_reordered_axis];
    for (;;) {
      PerAxis shortest;
      shortest.fill(std::numeric_limits<std::int64_t>::max());
      for (int k = 0; k < m_walk.operand_count; ++k) {
        const auto [inner, outer] = m_runs[k];
        if (inner == no_axis) continue;
        const int axis = tile[inner] < extents[inner] ? inner : outer;
        if (axis == no_axis) continue;
        const std::int64_t elements = extent_in(tile, k, inner) * (axis == outer ? tile[outer] : 1);
        shortest[axis] = std::min(shortest[axis], elements * size_of(m_walk.operands[k].type));
      }
      std::optional<PerAxis> best;
      std::int64_t best_run = 0;
      for (int axis = 0; axis < m_walk.rank; ++axis) {
        if (tile[axis] == extents[axis] || (best && shortest[axis] >= best_run)) continue;
        PerAxis grown = tile;
        grown[axis] = std::min(2 * tile[axis], extents[axis]);
        if (!fits(grown, budget)) continue;
        best = grown;
        best_run = shortest[axis];
      }
      if (!best) return evened(tile);
      tile = *best;
    }
  }

  /// Shrinks the tile so that the tiles along an axis are about equally full.
  [[nodiscard]] PerAxis evened(PerAxis tile) const {
    constexpr std::int64_t granule = 128;
    for (int axis = 0; axis < m_walk.rank; ++axis) {
      const std::int64_t extent = m_walk.extents()[axis];
      tile[axis] = std::min(tile[axis], round_up(divide_up(extent, divide_up(extent, tile[axis])), granule));
    }
    return tile;
  }

  [[nodiscard]] TileAxis tile_axis(const PerAxis& tile, int operand, int axis) const {
    if (axis == no_axis) return {};
    return {axis, static_cast<int>(extent_in(tile, operand, axis)), m_walk.operands[operand].extents[axis]};
  }

  /// Fails if the tile grew along three axes, but not along the destination's runs.
  [[nodiscard]] bool assign_roles(RelayoutPlan& plan) const {
    const PerAxis& tile = plan.steps;
    const bool grouped = m_runs[0].outer != no_axis && tile[0] == m_walk.extents()[0];
    if (grouped) plan.roles[group_role] = tile_axis(tile, 0, 0);
    const int column_axis = grouped ? 1 : 0;
    plan.roles[column_role] = tile_axis(tile, 0, column_axis);
    int role = row_role;
    if (m_reordered_axis > column_axis) plan.roles[role++] = tile_axis(tile, 0, m_reordered_axis);
    for (int axis = column_axis + 1; axis < m_walk.rank; ++axis) {
      if (tile[axis] == 1 || axis == m_reordered_axis) continue;
      if (role == tile_roles) return false;
      plan.roles[role++] = tile_axis(tile, 0, axis);
    }
    if (m_reordered_axis != no_axis) {
      plan.channel_order = m_order;
      plan.reordered = m_reordered_axis > column_axis ? row_role : grouped ? group_role : column_role;
    }
    return true;
  }

  /// Whether every line of every tile starts at a multiple of `multiple` elements, if the first one does.
  [[nodiscard]] bool stays_aligned(const RelayoutPlan& plan, const Region& operand, const Run& run,
                                   std::int64_t multiple) const {
    for (int axis = 0; axis < m_walk.rank; ++axis) {
      const bool within_run = axis == run.inner || axis == run.outer;
      if (within_run && plan.counts[axis] == 1) continue;
      if (operand.strides[axis] * (within_run ? plan.steps[axis] : 1) % multiple != 0) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_aligned(const RelayoutPlan& plan) const {
    const Region& destination = m_walk.operands[0];
    return element_address(destination) % plan.alignment == 0 &&
           stays_aligned(plan, destination, {0, plan.roles[column_role].axis}, plan.alignment);
  }

  /// Returns the extents that a tile must load. A pack that straddles the edge between two tiles belongs to
  /// the first, which then needs more columns.
  [[nodiscard]] PerAxis align_destination(RelayoutPlan& plan) const {
    const int group = plan.roles[group_role].extent;
    const TileAxis& columns = plan.roles[column_role];
    plan.alignment = m_tuning.alignment;
    const bool aligned = is_aligned(plan);
    plan.ragged = !aligned || columns.total * group % m_tuning.pack != 0;
    plan.items_per_run =
        static_cast<int>(divide_up(round_up(std::int64_t{group} * columns.extent, plan.alignment),
                                   std::int64_t{m_tuning.pack} * m_tuning.packs_per_item));
    PerAxis reach = plan.steps;
    if (!aligned) {
      reach[columns.axis] = std::min(columns.extent + divide_up(plan.alignment - 1, group), columns.total);
    }
    return reach;
  }

  /// Adds a source to the plan, unless its runs are too short.
  [[nodiscard]] bool stage(RelayoutPlan& plan, const PerAxis& reach, int operand) const {
    const Region& region = m_walk.operands[operand];
    const auto size = static_cast<int>(size_of(region.type));
    Run run = m_runs[operand];
    if (run.inner != no_axis && plan.counts[run.inner] > 1) run.outer = no_axis;

    StagedSource& source = plan.sources[operand - 1];
    std::array<int, axis_count> pitches{};
    source.unit_bytes = size;
    for (const int axis : {run.inner, run.outer}) {
      if (axis == no_axis) continue;
      source.along = tile_axis(reach, operand, axis);
      source.unit_bytes = pitches[axis] = static_cast<int>(region.strides[axis]) * size;
      source.origin += std::max(-pitches[axis], 0) * (source.along.extent - 1);
    }
    const int run_bytes = std::abs(source.unit_bytes) * source.along.extent;
    const bool aligned = (element_address(region) * size - source.origin) % vector_bytes == 0 &&
                         stays_aligned(plan, region, run, vector_bytes / size);
    source.vectors_per_line =
        static_cast<int>(divide_up(run_bytes + (aligned ? 0 : vector_bytes - size), vector_bytes));

    std::int64_t bytes = run_bytes;
    std::int64_t lines = 1;
    std::size_t used = 0;
    for (int axis = 0; axis < m_walk.rank; ++axis) {
      if (axis == run.inner || axis == run.outer || extent_in(reach, operand, axis) == 1) continue;
      if (used == source.across.size()) return false;
      // No vector holds parts of two lines. An odd number of vectors between lines avoids bank conflicts in
      // shared memory.
      std::int64_t pitch = bytes + vector_bytes - 1;
      pitch += positive_remainder(region.strides[axis] * size - pitch, vector_bytes);
      if (pitch / vector_bytes % 2 == 0) pitch += vector_bytes;
      source.across[used] = tile_axis(reach, operand, axis);
      source.line_pitches[used] = pitches[axis] = static_cast<int>(pitch);
      bytes += pitch * (source.across[used].extent - 1);
      lines *= source.across[used++].extent;
    }
    for (int role = 0; role < tile_roles; ++role) {
      if (plan.roles[role].axis != no_axis) source.pitches[role] = pitches[plan.roles[role].axis];
    }
    source.start = plan.staged_bytes;
    plan.staged_bytes += static_cast<int>(round_up(bytes, vector_bytes)) + vector_bytes;
    return lines * min_run <= product(reach);
  }

  [[nodiscard]] std::optional<RelayoutPlan> lay_out(const PerAxis& tile) const {
    RelayoutPlan plan;
    plan.steps = tile;
    for (int axis = 0; axis < axis_count; ++axis)
      plan.counts[axis] = divide_up(m_walk.extents()[axis], tile[axis]);
    if (!assign_roles(plan) || plan.tiles() > max_work_items || plan.reordered == column_role ||
        plan.roles[group_role].extent * plan.roles[column_role].extent < min_run) {
      return std::nullopt;
    }
    const PerAxis reach = align_destination(plan);
    for (int k = 1; k < m_walk.operand_count; ++k) {
      if (!stage(plan, reach, k)) return std::nullopt;
    }
    const auto reused = plan.order.begin() + axis_of_reuse(m_walk);
    std::rotate(plan.order.begin(), reused, reused + 1);
    return plan;
  }

  Walk m_walk;
  RelayoutTuning m_tuning;
  std::array<Run, max_sources + 1> m_runs;
  int m_reordered_axis = no_axis;
  ChannelOrder m_order;
};

}  // namespace

bool needs_relayout(const Walk& walk) {
  if (choose_path(walk) == MapPath::general) return true;
  // Short rows, such as pixels, may lie in another order in sources that are as gapless as the destination.
  const auto is_gapless = [](const Region& source) { return run_of(source).outer != no_axis; };
  return can_group(walk) && std::ranges::all_of(walk.sources(), is_gapless);
}

std::optional<RelayoutPlan> plan_relayout(const Walk& walk, const RelayoutTuning& tuning) {
  return RelayoutPlanner(walk, tuning).plan();
}

std::optional<RelayoutPlan> plan_reordering(const Walk& walk, const RelayoutTuning& tuning,
                                            const ChannelOrder& order) {
  const auto& steps = walk.channel.steps;
  RelayoutPlanner planner(walk, tuning);
  planner.reorder(static_cast<int>(std::ranges::max_element(steps) - steps.begin()), order);
  return planner.plan();
}

std::ostream& operator<<(std::ostream& out, const RelayoutPlan& plan) {
  return out << "transposing: " << plan.tiles() << " tiles of " << plan.roles[layer_role].extent << 'x'
             << plan.roles[row_role].extent << 'x' << plan.roles[column_role].extent << 'x'
             << plan.roles[group_role].extent << (plan.ragged ? ", ragged, " : ", ") << plan.staged_bytes
             << " bytes staged";
}

}  // namespace kopix::detail
