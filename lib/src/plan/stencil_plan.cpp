#include <kopix/detail/plan/stencil_plan.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <utility>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/integers.hpp>

#include "plan/stencil_cost.hpp"

namespace kopix::detail {
namespace {

bool channels_continue_rows(const Region& region) {
  return region.strides[col_axis] == region.extents[channel_axis] * region.strides[channel_axis];
}

/// How a team takes the channels, which may stand for frames.
struct ChannelGrouping {
  /// All of them, as one row of elements.
  bool merged = false;
  int bundle = 1;
};

Region first_pixel(const Region& region, const ChannelGrouping& grouping) {
  const Region pixel = region.sliced(row_axis, 0, 1).sliced(col_axis, 0, 1);
  return grouping.merged || grouping.bundle > 1 ? pixel.sliced(channel_axis, 0, 1) : pixel;
}

ImageLayout layout_of(const Region& region, const Region& images, const ChannelGrouping& grouping,
                      int depth) {
  const bool is_bundled = grouping.bundle > 1;
  ImageLayout layout{
      .rows = region.extents[row_axis],
      .width = region.extents[col_axis] * (grouping.merged ? region.extents[channel_axis] : grouping.bundle),
      .row_stride = region.strides[row_axis],
      .step = region.strides[grouping.merged ? channel_axis : col_axis],
      .member_step = is_bundled ? region.strides[channel_axis] : 0};
  layout.rows_aligned_alike =
      !is_bundled && layout.step == 1 && (layout.rows == 1 || layout.row_stride % depth == 0);
  for (int axis = 0; axis < axis_count; ++axis) {
    if (images.extents[axis] > 1 && images.strides[axis] % depth != 0) layout.rows_aligned_alike = false;
  }
  return layout;
}

void align_accesses(StencilPlan& plan, std::int64_t first_tap) {
  const std::span<const Region> sources = plan.images.sources();
  if (plan.destination.rows_aligned_alike) {
    plan.lead = static_cast<int>(element_address(plan.images.operands[0]) % plan.depth);
  }
  const auto excess_of = [&](const Region& source) {
    return static_cast<int>(positive_remainder(element_address(source) + first_tap - plan.lead, plan.depth));
  };
  const int excess = excess_of(sources[0]);
  // Loads are aligned by starting them early. Only the horizontal pass can skip those extra elements.
  plan.aligned_loads = excess == 0 || !plan.spec.horizontal.is_identity();
  plan.packed_loads = plan.bundle == 1;
  std::int64_t narrowest = word_overreach;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    plan.packed_loads &= plan.sources[k].step == 1;
    plan.aligned_loads &= plan.sources[k].rows_aligned_alike && excess_of(sources[k]) == excess;
    narrowest = std::min<std::int64_t>(narrowest, size_of(sources[k].type));
  }
  plan.shift = plan.aligned_loads ? excess : 0;
  plan.source_start = first_tap - plan.shift;
  plan.margin = !plan.packed_loads || plan.aligned_loads || narrowest == word_overreach
                    ? 0
                    : static_cast<int>(word_overreach / narrowest);
}

StencilTile tile_of(const StencilPlan& plan, std::int64_t strip_width, int batch_rows) {
  const AxisFilter& horizontal = plan.spec.horizontal;
  StencilTile tile{.strip_width = static_cast<int>(strip_width),
                   .batch_slabs = batch_rows / plan.depth,
                   .halo_slabs = static_cast<int>(divide_up(plan.spec.vertical.count() - 1, plan.depth))};
  if (plan.bundle > 1) {
    tile.table_bytes = static_cast<int>(
        sizeof(int) * (strip_width / plan.bundle + round_up(horizontal.count() - 1, stencil_run)));
  } else if (!horizontal.is_identity()) {
    // The register window is filled `depth` vectors at a time, and scratch is padded after every eight
    // columns.
    const std::int64_t halo = round_up(horizontal.count() - 1, plan.depth) * plan.tap_step;
    tile.input_width = static_cast<int>(round_up(plan.shift + strip_width + halo, stencil_run));
    // With an odd number of vectors from slab to slab, lanes that go down a column use different banks.
    if (!plan.packed_loads && plan.lanes_go_down) tile.input_width |= stencil_run;
  }
  tile.scratch_bytes =
      tile.table_bytes + column_pitch * (tile.batch_slabs * tile.input_width +
                                         (tile.batch_slabs + tile.halo_slabs) * tile.strip_width);
  return tile;
}

struct Tiling {
  StencilTile tile;
  std::int64_t segment_rows = 0;
  /// It is infinite if no tile fits the scratch.
  double time = std::numeric_limits<double>::infinity();
};

/// Tries the numbers of segments whose teams just fill some waves of the processor.
void try_segments(Tiling& best, const StencilPlan& plan, const StencilTile& tile, const StencilCost& cost,
                  int resident_teams) {
  const int batch_rows = tile.batch_slabs * plan.depth;
  const std::int64_t batches = divide_up(plan.destination.rows, batch_rows);
  // The kernels count a segment's rows in an int.
  const std::int64_t fewest = divide_up(plan.destination.rows, std::int64_t{1} << 30);
  std::int64_t tried = 0;
  for (const int waves : {1, 2, 3, 4, 6, 9, 14}) {
    const auto filling = static_cast<std::int64_t>(waves * resident_teams / cost.teams_per_segment());
    const std::int64_t per_segment = divide_up(batches, std::max(filling, fewest));
    if (std::exchange(tried, per_segment) == per_segment) continue;
    if (const double time = cost.time(divide_up(batches, per_segment)); time < best.time)
      best = {tile, per_segment * batch_rows, time};
  }
}

Tiling fastest_tiling(const StencilPlan& plan, const StencilTuning& tuning) {
  const TeamLimits& limits = plan.bundle > 1 ? tuning.bundled : tuning.single;
  const std::int64_t unit = std::int64_t{plan.bundle > 1 ? bundle_pixels : stencil_run} * plan.tap_step;
  const std::int64_t width = plan.destination.width + plan.lead;
  Tiling best;
  for (const int batch_rows : {8, 16, 32, 64}) {
    const std::int64_t most = std::int64_t{tuning.batch_items} * stencil_run * plan.depth / batch_rows / unit;
    std::int64_t fitting = most;
    while (fitting > 0 && tile_of(plan, fitting * unit, batch_rows).scratch_bytes > limits.scratch_bytes)
      --fitting;
    std::int64_t tried = 0;
    // The narrower strips leave whole warps idle, and no part of one.
    for (const std::int64_t units : {fitting, most * 3 / 4, most / 2}) {
      if (units < 1 || units > fitting) continue;
      const std::int64_t strip_width = round_up(divide_up(width, divide_up(width, units * unit)), unit);
      if (std::exchange(tried, strip_width) == strip_width) continue;
      const StencilTile tile = tile_of(plan, strip_width, batch_rows);
      try_segments(best, plan, tile, StencilCost(plan, tile, tuning.batch_items, limits),
                   limits.resident_teams);
    }
    if (batch_rows >= plan.destination.rows) break;
  }
  return best;
}

void lay_out(StencilPlan& plan, const ChannelGrouping& grouping) {
  const FilterSpec& spec = plan.spec;
  const std::int64_t channels = spec.destination.extents[channel_axis];
  const std::int64_t group = grouping.merged ? channels : grouping.bundle;
  plan.merges_channels = grouping.merged;
  plan.bundle = grouping.bundle;
  plan.bundles = plan.bundle > 1 ? divide_up(channels, plan.bundle) : 1;
  plan.bundle_overlap = plan.bundle > 1 ? static_cast<int>(plan.bundles * plan.bundle - channels) : 0;
  plan.lanes_go_down = fastest_axis(spec.sources[0]) == row_axis;
  plan.stores_by_image = plan.bundle > 1 && fastest_axis(spec.destination) != channel_axis;
  std::array<Region, max_sources + 1> corners{first_pixel(spec.destination, grouping)};
  for (std::size_t k = 0; k < spec.sources.size(); ++k)
    corners[k + 1] = first_pixel(spec.sources[k], grouping);
  plan.images = make_walk({corners.data(), spec.sources.size() + 1});
  plan.destination = layout_of(spec.destination, plan.images.operands[0], grouping, plan.depth);
  for (std::size_t k = 0; k < spec.sources.size(); ++k) {
    plan.sources[k] = layout_of(spec.sources[k], plan.images.sources()[k], grouping, plan.depth);
  }
  plan.tap_step = spec.horizontal.count() > 1 || plan.bundle > 1 ? static_cast<int>(group) : 1;
  plan.lead = 0;
  align_accesses(plan, spec.horizontal.first * (grouping.merged ? channels : 1));
}

/// The ways to take channels that lie closer together than pixels.
std::vector<ChannelGrouping> groupings_for(const FilterSpec& spec) {
  const std::int64_t channels = spec.destination.extents[channel_axis];
  std::vector<ChannelGrouping> groupings;
  // With more channels than this, no tile would fit the scratch, and its sizes could overflow an int.
  constexpr std::int64_t max_merged_channels = 1024;
  if (channels > 1 && (channels <= max_merged_channels || spec.horizontal.count() == 1) &&
      std::ranges::all_of(spec.sources, channels_continue_rows) && channels_continue_rows(spec.destination)) {
    groupings.push_back({.merged = true});
    // Bundles never beat merging the channels of a colour image, and estimating them would slow a small call.
    constexpr std::int64_t colour_channels = 4;
    if (channels <= colour_channels) return {{.merged = true}, {}};
  }
  constexpr int max_bundle = 32;
  const auto fits_int = [](const Region& source) {
    constexpr std::int64_t limit = max_work_items / max_bundle;
    return source.extents[channel_axis] < limit && source.extents[col_axis] < limit &&
           std::abs(source.strides[col_axis]) * size_of(source.type) <= std::numeric_limits<int>::max();
  };
  if (std::ranges::all_of(spec.sources, fits_int) &&
      (fastest_axis(spec.sources[0]) == channel_axis || fastest_axis(spec.destination) == channel_axis)) {
    for (int bundle = 2; bundle <= max_bundle && bundle < 2 * channels; bundle *= 2)
      groupings.push_back({.bundle = static_cast<int>(std::min<std::int64_t>(bundle, channels))});
  }
  groupings.emplace_back();
  return groupings;
}

}  // namespace

StencilPlan plan_stencil(const FilterSpec& spec, const StencilTuning& tuning) {
  StencilPlan plan;
  plan.spec = in_memory_order(spec);
  plan.depth = spec.accumulator == Accumulator::f64 ? 2 : 4;
  const std::vector<ChannelGrouping> groupings = groupings_for(plan.spec);
  const ChannelGrouping* chosen = &groupings.back();
  Tiling best;
  for (const ChannelGrouping& grouping : groupings) {
    lay_out(plan, grouping);
    if (const Tiling tiling = fastest_tiling(plan, tuning); tiling.time < best.time) {
      best = tiling;
      chosen = &grouping;
    }
  }
  if (chosen != &groupings.back()) lay_out(plan, *chosen);
  plan.tile = best.tile;
  plan.strips = divide_up(plan.destination.width + plan.lead, plan.tile.strip_width);
  plan.segment_rows = static_cast<int>(best.segment_rows);
  plan.segments = divide_up(plan.destination.rows, plan.segment_rows);
  return plan;
}

std::string_view path_of(const StencilPlan& plan) {
  if (plan.bundle > 1) return "bundles";
  return plan.packed_loads && plan.destination.step == 1 ? "rows" : "general";
}

std::ostream& operator<<(std::ostream& out, const StencilPlan& plan) {
  return out << path_of(plan) << ": " << plan.strips << " strips of " << plan.tile.strip_width << ", "
             << plan.segments << " segments of " << plan.segment_rows << " rows in batches of "
             << plan.tile.batch_slabs * plan.depth << ", tap step " << plan.tap_step << ", "
             << plan.tile.scratch_bytes << " bytes of scratch";
}

}  // namespace kopix::detail
