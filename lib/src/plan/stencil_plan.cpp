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

Region first_pixel(const Region& region, bool merged) {
  const Region pixel = region.sliced(row_axis, 0, 1).sliced(col_axis, 0, 1);
  return merged ? pixel.sliced(channel_axis, 0, 1) : pixel;
}

ImageLayout layout_of(const Region& region, const Region& images, bool merged, int depth) {
  ImageLayout layout{.rows = region.extents[row_axis],
                     .width = region.extents[col_axis] * (merged ? region.extents[channel_axis] : 1),
                     .row_stride = region.strides[row_axis],
                     .step = region.strides[merged ? channel_axis : col_axis]};
  layout.rows_aligned_alike = layout.step == 1 && (layout.rows == 1 || layout.row_stride % depth == 0);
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
  plan.packed_loads = true;
  std::int64_t narrowest = word_overreach;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    plan.packed_loads &= plan.sources[k].step == 1;
    plan.aligned_loads &= plan.sources[k].rows_aligned_alike && excess_of(sources[k]) == excess;
    narrowest = std::min<std::int64_t>(narrowest, size_of(sources[k].type));
  }
  plan.shift = plan.aligned_loads ? excess : 0;
  plan.source_start = first_tap - plan.shift;
  plan.margin =
      plan.aligned_loads || narrowest == word_overreach ? 0 : static_cast<int>(word_overreach / narrowest);
}

StencilTile tile_of(const StencilPlan& plan, std::int64_t strip_width, int batch_rows) {
  const AxisFilter& horizontal = plan.spec.horizontal;
  StencilTile tile{.strip_width = static_cast<int>(strip_width),
                   .batch_slabs = batch_rows / plan.depth,
                   .halo_slabs = static_cast<int>(divide_up(plan.spec.vertical.count() - 1, plan.depth))};
  if (!horizontal.is_identity()) {
    // The register window is filled `depth` vectors at a time, and scratch is padded after every eight
    // columns.
    const std::int64_t halo = round_up(horizontal.count() - 1, plan.depth) * plan.tap_step;
    tile.input_width = static_cast<int>(round_up(plan.shift + strip_width + halo, stencil_run));
  }
  tile.scratch_bytes = column_pitch * (tile.batch_slabs * tile.input_width +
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
  const double loads =
      1.0 * tile.batch_slabs * std::max(tile.input_width, tile.strip_width) / plan.depth / threads;
  const double runs = rounds(tile.batch_slabs * tile.strip_width / stencil_run);
  const int taps = plan.spec.horizontal.count() + plan.spec.vertical.count();
  const std::int64_t batches = divide_up(plan.destination.width + plan.lead, tile.strip_width) *
                               divide_up(plan.destination.rows, std::int64_t{tile.batch_slabs} * plan.depth);
  return static_cast<double>(batches) *
         (per_batch + loads * per_loaded_block + runs * (per_run + taps * per_tap));
}

/// Leaves the tile empty if none fits the scratch.
void choose_tile(StencilPlan& plan, const StencilTuning& tuning) {
  const std::int64_t unit = std::int64_t{stencil_run} * plan.tap_step;
  const std::int64_t width = plan.destination.width + plan.lead;
  double best = std::numeric_limits<double>::infinity();
  for (const int batch_rows : {8, 16, 32, 64}) {
    const int fixed_bytes = tile_of(plan, 0, batch_rows).scratch_bytes;
    const int bytes_per_unit = tile_of(plan, unit, batch_rows).scratch_bytes - fixed_bytes;
    const std::int64_t busy_units =
        std::int64_t{tuning.batch_items} * stencil_run * plan.depth / batch_rows / unit;
    const std::int64_t units =
        std::min<std::int64_t>((tuning.scratch_bytes - fixed_bytes) / bytes_per_unit, busy_units);
    if (units < 1) continue;
    const std::int64_t strips = divide_up(width, units * unit);
    const StencilTile tile = tile_of(plan, round_up(divide_up(width, strips), unit), batch_rows);
    if (const double cost = cost_of(plan, tile, tuning.threads); cost < best) {
      best = cost;
      plan.tile = tile;
    }
  }
}

/// Short segments cost more, since each loads its halo again. Long ones leave much of the GPU idle while the
/// last teams finish. The square root balances the two.
void choose_segments(StencilPlan& plan, const StencilTuning& tuning) {
  const std::int64_t rows = plan.destination.rows;
  const std::int64_t batch_rows = std::int64_t{plan.tile.batch_slabs} * plan.depth;
  const double rows_per_team = static_cast<double>(plan.images.operands[0].shape().elements()) *
                               static_cast<double>(plan.strips) * static_cast<double>(rows) /
                               tuning.resident_teams;
  const double restart_rows = 4.0 + 1.2 * (plan.spec.vertical.count() - 1);
  const auto wanted = static_cast<std::int64_t>(std::ceil(std::sqrt(rows_per_team * restart_rows)));
  plan.segment_rows = static_cast<int>(round_up(divide_up(rows, divide_up(rows, wanted)), batch_rows));
  plan.segments = divide_up(rows, plan.segment_rows);
}

void lay_out(StencilPlan& plan, bool merged) {
  const FilterSpec& spec = plan.spec;
  const std::int64_t group = merged ? spec.destination.extents[channel_axis] : 1;
  std::array<Region, max_sources + 1> corners{first_pixel(spec.destination, merged)};
  for (std::size_t k = 0; k < spec.sources.size(); ++k) corners[k + 1] = first_pixel(spec.sources[k], merged);
  plan.images = make_walk({corners.data(), spec.sources.size() + 1});
  plan.destination = layout_of(spec.destination, plan.images.operands[0], merged, plan.depth);
  for (std::size_t k = 0; k < spec.sources.size(); ++k) {
    plan.sources[k] = layout_of(spec.sources[k], plan.images.sources()[k], merged, plan.depth);
  }
  plan.tap_step = spec.horizontal.count() > 1 ? static_cast<int>(group) : 1;
  plan.lead = 0;
  align_accesses(plan, spec.horizontal.first * group);
}

}  // namespace

StencilPlan plan_stencil(const FilterSpec& spec, const StencilTuning& tuning) {
  StencilPlan plan;
  plan.spec = in_memory_order(spec);
  plan.depth = spec.accumulator == Accumulator::f64 ? 2 : 4;

  // With more channels than this, no tile would fit the scratch, and its sizes could overflow an int.
  constexpr std::int64_t max_merged_channels = 1024;
  const std::int64_t channels = plan.spec.destination.extents[channel_axis];
  if (channels > 1 && (channels <= max_merged_channels || plan.spec.horizontal.count() == 1) &&
      std::ranges::all_of(plan.spec.sources, channels_continue_rows) &&
      channels_continue_rows(plan.spec.destination)) {
    lay_out(plan, true);
    choose_tile(plan, tuning);
  }
  if (plan.tile.strip_width == 0) {
    lay_out(plan, false);
    choose_tile(plan, tuning);
  }
  plan.strips = divide_up(plan.destination.width + plan.lead, plan.tile.strip_width);
  choose_segments(plan, tuning);
  return plan;
}

std::string_view path_of(const StencilPlan& plan) {
  return plan.packed_loads && plan.destination.step == 1 ? "rows" : "general";
}

std::ostream& operator<<(std::ostream& out, const StencilPlan& plan) {
  return out << path_of(plan) << ": " << plan.strips << " strips of " << plan.tile.strip_width << ", "
             << plan.segments << " segments of " << plan.segment_rows << " rows in batches of "
             << plan.tile.batch_slabs * plan.depth << ", tap step " << plan.tap_step << ", "
             << plan.tile.scratch_bytes << " bytes of scratch";
}

}  // namespace kopix::detail
