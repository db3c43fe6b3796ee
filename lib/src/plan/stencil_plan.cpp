#include <kopix/detail/plan/stencil_plan.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

bool channels_continue_rows(const Region& region) {
  return region.strides[col_axis] == region.extents[channel_axis] * region.strides[channel_axis];
}

/// How a team takes the channels, which may stand for frames.
struct Grouping {
  /// All of them, as one row of elements.
  bool merged = false;
  int bundle = 1;
};

Region first_pixel(const Region& region, const Grouping& grouping) {
  const Region pixel = region.sliced(row_axis, 0, 1).sliced(col_axis, 0, 1);
  return grouping.merged || grouping.bundle > 1 ? pixel.sliced(channel_axis, 0, 1) : pixel;
}

ImageLayout layout_of(const Region& region, const Region& images, const Grouping& grouping, int depth) {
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

/// Estimates the instructions that a thread issues for a whole image. The constants are for an H100.
double cost_of(const StencilPlan& plan, const StencilTile& tile, int threads) {
  constexpr double per_batch = 200;
  constexpr double per_loaded_block = 65;
  constexpr double per_tap = 38;
  constexpr double per_run = 250;
  const auto rounds = [&](std::int64_t items) { return static_cast<double>(divide_up(items, threads)); };
  const double loaded_width =
      plan.bundle > 1
          ? 2.0 * tile.strip_width * (bundle_pixels + plan.spec.horizontal.count() - 1) / bundle_pixels
          : std::max(tile.input_width, tile.strip_width);
  const double loads = tile.batch_slabs * loaded_width / plan.depth / threads;
  const double runs = rounds(tile.batch_slabs * tile.strip_width / stencil_run);
  const int taps = plan.spec.horizontal.count() + plan.spec.vertical.count();
  const std::int64_t batches = divide_up(plan.destination.width + plan.lead, tile.strip_width) *
                               divide_up(plan.destination.rows, std::int64_t{tile.batch_slabs} * plan.depth);
  return static_cast<double>(batches) *
         (per_batch + loads * per_loaded_block + runs * (per_run + taps * per_tap));
}

/// Gives the cost of the best tile, which is infinite if none fits the scratch.
double choose_tile(StencilPlan& plan, const StencilTuning& tuning) {
  const std::int64_t unit = std::int64_t{plan.bundle > 1 ? bundle_pixels : stencil_run} * plan.tap_step;
  const std::int64_t width = plan.destination.width + plan.lead;
  double best = std::numeric_limits<double>::infinity();
  for (const int batch_rows : {8, 16, 32, 64}) {
    std::int64_t units = std::int64_t{tuning.batch_items} * stencil_run * plan.depth / batch_rows / unit;
    while (units > 0 && tile_of(plan, units * unit, batch_rows).scratch_bytes > tuning.scratch_bytes) --units;
    if (units < 1) continue;
    const std::int64_t strips = divide_up(width, units * unit);
    const StencilTile tile = tile_of(plan, round_up(divide_up(width, strips), unit), batch_rows);
    if (const double cost = cost_of(plan, tile, tuning.threads); cost < best) {
      best = cost;
      plan.tile = tile;
    }
  }
  return best * static_cast<double>(plan.bundles * plan.images.operands[0].shape().elements());
}

/// Short segments cost more, since each loads its halo again. Long ones leave much of the GPU idle while the
/// last teams finish. The square root balances the two.
void choose_segments(StencilPlan& plan, const StencilTuning& tuning) {
  const std::int64_t rows = plan.destination.rows;
  const std::int64_t batch_rows = std::int64_t{plan.tile.batch_slabs} * plan.depth;
  const double rows_per_team = static_cast<double>(plan.images.operands[0].shape().elements()) *
                               static_cast<double>(plan.bundles * plan.strips) * static_cast<double>(rows) /
                               tuning.resident_teams;
  const double restart_rows = 4.0 + 1.2 * (plan.spec.vertical.count() - 1);
  const auto wanted = static_cast<std::int64_t>(std::ceil(std::sqrt(rows_per_team * restart_rows)));
  plan.segment_rows = static_cast<int>(round_up(divide_up(rows, divide_up(rows, wanted)), batch_rows));
  plan.segments = divide_up(rows, plan.segment_rows);
}

void lay_out(StencilPlan& plan, const Grouping& grouping) {
  const FilterSpec& spec = plan.spec;
  const std::int64_t channels = spec.destination.extents[channel_axis];
  const std::int64_t group = grouping.merged ? channels : grouping.bundle;
  plan.bundle = grouping.bundle;
  plan.bundles = plan.bundle > 1 ? divide_up(channels, plan.bundle) : 1;
  plan.bundle_overlap = plan.bundle > 1 ? static_cast<int>(plan.bundles * plan.bundle - channels) : 0;
  plan.lanes_go_down = closest_axis(spec.sources[0]) == row_axis;
  plan.stores_by_image = plan.bundle > 1 && closest_axis(spec.destination) != channel_axis;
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

/// How many times its own bytes an operand moves if a team takes `images` of its channels. The L2 cache
/// fetches sectors from memory in pairs.
double sector_traffic(const Region& region, int images) {
  constexpr double fetched_bytes = 64;
  if (closest_axis(region) != channel_axis) return 1;
  const auto size = static_cast<double>(size_of(region.type));
  const double between_pixels = size * static_cast<double>(std::min(distance_along(region, col_axis),
                                                                    distance_along(region, row_axis)));
  return std::max(std::min(fetched_bytes, between_pixels) / (size * images), 1.0);
}

/// The ways to take channels that lie closer together than pixels.
std::vector<Grouping> groupings_for(const FilterSpec& spec) {
  const std::int64_t channels = spec.destination.extents[channel_axis];
  std::vector<Grouping> groupings;
  // With more channels than this, no tile would fit the scratch, and its sizes could overflow an int.
  constexpr std::int64_t max_merged_channels = 1024;
  if (channels > 1 && (channels <= max_merged_channels || spec.horizontal.count() == 1) &&
      std::ranges::all_of(spec.sources, channels_continue_rows) && channels_continue_rows(spec.destination)) {
    groupings.push_back({.merged = true});
  }
  constexpr int max_bundle = 32;
  const auto fits_int = [](const Region& source) {
    constexpr std::int64_t limit = max_work_items / max_bundle;
    return source.extents[channel_axis] < limit && source.extents[col_axis] < limit &&
           std::abs(source.strides[col_axis]) * size_of(source.type) <= std::numeric_limits<int>::max();
  };
  if (std::ranges::all_of(spec.sources, fits_int) &&
      (closest_axis(spec.sources[0]) == channel_axis || closest_axis(spec.destination) == channel_axis)) {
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
  const std::vector<Grouping> groupings = groupings_for(plan.spec);
  Grouping best = groupings.back();
  double least = std::numeric_limits<double>::infinity();
  for (const Grouping& grouping : groupings.size() > 1 ? groupings : std::vector<Grouping>()) {
    lay_out(plan, grouping);
    const double traffic = grouping.merged ? 2
                                           : sector_traffic(plan.spec.sources[0], grouping.bundle) +
                                                 sector_traffic(plan.spec.destination, grouping.bundle);
    if (const double cost = choose_tile(plan, tuning) * (1 + 0.3 * (traffic - 2)); cost < least) {
      least = cost;
      best = grouping;
    }
  }
  lay_out(plan, best);
  choose_tile(plan, tuning);
  plan.strips = divide_up(plan.destination.width + plan.lead, plan.tile.strip_width);
  choose_segments(plan, tuning);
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
