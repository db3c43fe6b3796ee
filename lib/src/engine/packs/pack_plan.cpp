#include "engine/packs/pack_plan.hpp"

#include <algorithm>

#include <kopix/detail/plan/integers.hpp>

#include "engine/packs/tuning.hpp"

namespace kopix::detail {
namespace {

bool has_aligned_rows(const Region& image, int pack) {
  // The stride of one row counts too: a band must go the way of the whole, since other kernels may add in
  // another order.
  return image.strides[col_axis] == 1 && image.strides[row_axis] % pack == 0 &&
         keeps_alignment(image, frame_axis, pack) && keeps_alignment(image, channel_axis, pack);
}

}  // namespace

bool PackPlan::is_efficient(int rows_per_thread) const {
  const Shape shape = window.destination.shape();
  return stores_packs && shape.elements() >= least_packed_elements && packs >= least_packs_along &&
         shape.rows / rows_per_thread >= least_packs_down;
}

std::optional<PackPlan> plan_packs(const WindowSpec& window, int pack) {
  const Region& source = window.source;
  if (!has_aligned_rows(source, pack) || std::max({source.extents[frame_axis], source.extents[row_axis],
                                                   source.extents[col_axis]}) > max_window_extent) {
    return std::nullopt;
  }
  const std::int64_t radius = window.size[col_axis] / 2;
  const std::int64_t centre = window.first[col_axis] + radius;
  const std::int64_t lead = positive_remainder(element_address(source) + centre, pack);
  const std::int64_t packs = divide_up(lead + window.destination.extents[col_axis], pack);
  const std::int64_t reach = round_up(radius, pack);
  // The first column that the first pack reads.
  const std::int64_t start = centre - lead - reach;
  const std::int64_t left_packs = std::min(divide_up(std::max<std::int64_t>(-start, 0), pack), packs);
  const std::int64_t end =
      std::clamp((source.extents[col_axis] - start - 2 * reach) / pack, left_packs, packs);
  return PackPlan{
      window,
      static_cast<int>(lead),
      static_cast<int>(packs),
      static_cast<int>(left_packs),
      static_cast<int>(end - left_packs),
      has_aligned_rows(window.destination, pack) && (element_address(window.destination) - lead) % pack == 0};
}

std::optional<WindowSpec> with_channels_in_rows(WindowSpec window) {
  const std::int64_t channels = window.destination.extents[channel_axis];
  if (channels == 1) return std::nullopt;
  for (Region* image : {&window.source, &window.destination}) {
    if (image->strides[channel_axis] != 1 || image->strides[col_axis] != channels) return std::nullopt;
    image->extents[col_axis] *= channels;
    image->extents[channel_axis] = 1;
    image->strides[col_axis] = 1;
  }
  window.first[col_axis] *= channels;
  window.size[col_axis] = (window.size[col_axis] - 1) * channels + 1;
  return window;
}

}  // namespace kopix::detail
