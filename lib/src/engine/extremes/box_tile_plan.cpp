#include "engine/extremes/box_tile_plan.hpp"

#include <algorithm>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

WindowSpec in_source_order(WindowSpec window) {
  window = window.frame_by_frame();
  if (distance_along(window.source, row_axis) < distance_along(window.source, col_axis))
    window = window.swapped(row_axis, col_axis);
  // In a LayoutLeft stack the frames are interleaved, as channels are elsewhere.
  if (fastest_axis(window.source) == frame_axis && window.source.extents[channel_axis] <= max_window_extent)
    window = window.swapped(frame_axis, channel_axis);
  return window.source.strides[col_axis] < 0 ? window.flipped(col_axis) : window;
}

int bundle_for(const WindowSpec& window, int pack) {
  if (fastest_axis(window.source) != channel_axis) return 1;
  // At least a run of results must fit beside the halo, which should leave them a third of the tile.
  const std::int64_t halo = window.size[col_axis] - 1;
  const std::int64_t room = (box_tile_width - pack + 1) / (halo + std::max<std::int64_t>(box_run, halo / 2));
  const std::int64_t channels = window.source.extents[channel_axis];
  const std::int64_t most = std::min<std::int64_t>(room, max_box_bundle);
  return static_cast<int>(channels <= most ? channels : most < pack ? most : most / pack * pack);
}

/// Whether a tile's rows are runs of memory, as with one channel, or all of them interleaved.
bool has_whole_rows(const Region& image, int bundle) {
  return image.strides[col_axis] == bundle &&
         (bundle == 1 || (image.strides[channel_axis] == 1 && image.extents[channel_axis] == bundle));
}

bool has_aligned_packs(const Region& image, int bundle, int pack) {
  if (!keeps_alignment(image, frame_axis, pack) || !keeps_alignment(image, row_axis, pack)) return false;
  if (has_whole_rows(image, bundle)) return bundle > 1 || keeps_alignment(image, channel_axis, pack);
  return bundle % pack == 0 && image.strides[channel_axis] == 1 && image.strides[col_axis] % pack == 0 &&
         element_address(image) % pack == 0;
}

/// How many elements past an aligned pack a column starts.
int misalignment(const Region& image, std::int64_t col, int pack) {
  return static_cast<int>(positive_remainder(element_address(image) + col * image.strides[col_axis], pack));
}

}  // namespace

Region BoxTilePlan::grid() const {
  const Shape shape = window.destination.shape();
  return ordered_grid({shape.frames, divide_up(shape.rows, box_tile_shape(window.source.type).rows),
                       divide_up(lead + shape.cols, cols), divide_up(shape.channels, bundle)},
                      axes_by_distance(window.source));
}

BoxTilePlan plan_box_tiles(WindowSpec window) {
  window = in_source_order(window);
  const int pack = box_tile_shape(window.source.type).pack;
  BoxTilePlan plan{.window = window, .bundle = bundle_for(window, pack)};
  if (window.destination.type == window.source.type &&
      has_aligned_packs(window.destination, plan.bundle, pack)) {
    for (int lead = 0; lead < pack && !plan.stores_packs; ++lead) {
      plan.stores_packs = misalignment(window.destination, -lead, pack) == 0;
      if (plan.stores_packs) plan.lead = lead;
    }
  }
  plan.is_aligned = has_aligned_packs(window.source, plan.bundle, pack);
  plan.loads_packs = plan.is_aligned || has_whole_rows(window.source, plan.bundle);
  if (plan.is_aligned) plan.skew = misalignment(window.source, window.first[col_axis] - plan.lead, pack);
  const std::int64_t room = (box_tile_width - plan.skew) / plan.bundle - (window.size[col_axis] - 1);
  plan.cols = static_cast<int>(room / box_run * box_run);
  return plan;
}

}  // namespace kopix::detail
