#include "plan/stencil_cost.hpp"

#include <algorithm>
#include <cmath>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

constexpr int cache_line = 128;

constexpr double to_start_a_team = 800;
constexpr double to_start_a_batch = 146;
constexpr double to_load_a_block = 139;
/// How much more a block costs if it has several sources, and if it is loaded element by element.
constexpr double for_several_sources = 4.2;
constexpr double for_a_bundle = 4.1;
constexpr double to_start_a_run = 119;
constexpr double per_tap = 38;

/// The time of a byte, for each team that shares the memory.
constexpr double per_byte = 1.0e-4;
/// Shorter pieces of memory take as long to read, or to write, as these many bytes.
constexpr double shortest_read = 21.5;
constexpr double shortest_write = 42;
/// What it costs each row of a strip to share a cache line with the next strip.
constexpr double shared_line_bytes = 11;

/// The bytes that one row of a strip costs in an operand.
double row_bytes(const StencilPlan& plan, const StencilTile& tile, const Region& region, double shortest) {
  const auto size = static_cast<double>(size_of(region.type));
  if (fastest_axis(region) != channel_axis || plan.merges_channels) return size * tile.strip_width;
  const auto between_pixels =
      static_cast<double>(std::min(distance_along(region, col_axis), distance_along(region, row_axis)));
  return std::max(size, std::min(shortest, size * between_pixels) / plan.bundle) * tile.strip_width;
}

}  // namespace

StencilCost::StencilCost(const StencilPlan& plan, const StencilTile& tile, int batch_items,
                         const TeamLimits& limits)
    : m_resident_teams(limits.resident_teams), m_drift(plan.bundle > 1 ? 0 : 0.2) {
  const FilterSpec& spec = plan.spec;
  const int batch_rows = tile.batch_slabs * plan.depth;
  m_teams_per_segment = static_cast<double>(plan.bundles * plan.images.operands[0].shape().elements()) *
                        static_cast<double>(divide_up(plan.destination.width + plan.lead, tile.strip_width));
  m_batches = static_cast<double>(divide_up(plan.destination.rows, batch_rows));

  const int across = spec.horizontal.count();
  const int down = spec.vertical.count();
  const double loaded_width =
      plan.bundle > 1 ? for_a_bundle * tile.strip_width * (1 + (across - 1.0) / bundle_run(plan.depth))
                      : std::max(tile.input_width, tile.strip_width);
  // What shared memory takes, L1 lacks. It holds the loads in flight, and the sectors that gathers share.
  const double fullness = static_cast<double>(tile.scratch_bytes) / limits.scratch_bytes;
  const double crowding = fullness * fullness;
  const auto source_size = static_cast<double>(size_of(spec.sources[0].type));
  const bool gathers = plan.bundle == 1 && !plan.packed_loads;
  const double loading = loaded_width * tile.batch_slabs / plan.depth / batch_items * to_load_a_block *
                         (spec.sources.size() > 1 ? for_several_sources : 1) *
                         (gathers ? 1 + 0.4 * source_size * source_size * crowding * crowding : 1);
  // An idle warp leaves its turns to the other teams, which can use about half of them.
  const auto busy =
      static_cast<double>(round_up(tile.batch_slabs * tile.strip_width / stencil_run, warp_lanes));
  const auto pass = [&](int taps) {
    return (1 + busy / batch_items) / 2 * (to_start_a_run + taps * per_tap);
  };
  const double filling_the_ring = to_start_a_batch + loading + (across > 1 ? pass(across) : 0);
  m_per_batch = filling_the_ring + pass(down);
  m_per_team = to_start_a_team + 0.77 * filling_the_ring * (down - 1) / batch_rows;

  const bool shares_lines =
      plan.bundle == 1 && tile.strip_width * size_of(spec.destination.type) % cache_line != 0;
  const double bytes = row_bytes(plan, tile, spec.sources[0], shortest_read) +
                       row_bytes(plan, tile, spec.destination, shortest_write) +
                       (shares_lines ? shared_line_bytes : 0) +
                       0.3 * source_size * std::max(tile.input_width - tile.strip_width, 0);
  m_memory_per_batch = per_byte * m_resident_teams * batch_rows * bytes * (1 + 0.23 * crowding);
}

double StencilCost::time(std::int64_t segments) const {
  const double batches = m_batches / static_cast<double>(segments);
  const double waves = m_teams_per_segment * static_cast<double>(segments) / m_resident_teams;
  // The more waves, the further their teams drift apart, and the less a part-filled last one matters.
  const double whole_waves = std::ceil(waves);
  const double computing = (m_per_team + batches * m_per_batch) * (waves + 1 - waves / whole_waves);
  const double memory = batches * m_memory_per_batch * (waves + 0.1 + m_drift * std::sqrt(waves));
  // The two overlap, but not fully.
  return std::sqrt(computing * computing + memory * memory);
}

}  // namespace kopix::detail
