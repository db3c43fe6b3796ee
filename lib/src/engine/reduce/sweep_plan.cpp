#include "engine/reduce/sweep_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>

#include <kopix/detail/plan/integers.hpp>
#include <kopix/error.hpp>

namespace kopix::detail {
namespace {

struct Axis {
  std::int64_t extent = 1;
  std::int64_t in_source = 1;
  std::int64_t in_mask = 1;
  std::int64_t in_order = 0;

  [[nodiscard]] bool continues(const Axis& inner) const {
    return in_source == inner.in_source * inner.extent && in_mask == inner.in_mask * inner.extent &&
           in_order == inner.in_order * inner.extent;
  }
};

/// The axes in order of stride, smallest first. Neighbours are merged where one continues the other.
std::array<Axis, axis_count> merged_axes(const Sample& sample, Grouping grouping) {
  const Region& source = sample.source;
  const PerAxis in_mask = sample.mask ? sample.mask->strides : PerAxis{};
  const PerAxis in_order =
      grouping == Grouping::by_frame ? per_axis(dense_strides(source.shape())) : PerAxis{};
  std::array order{channel_axis, col_axis, row_axis, frame_axis};
  std::ranges::sort(order, {}, [&](int axis) {
    return source.strides[axis] == 0 ? std::numeric_limits<std::int64_t>::max()
                                     : std::abs(source.strides[axis]);
  });
  std::array<Axis, axis_count> axes{};
  std::size_t rank = 0;
  for (const int index : order) {
    if (source.extents[index] == 1 || (index == frame_axis && grouping == Grouping::by_frame)) continue;
    const Axis axis{source.extents[index], source.strides[index], in_mask[index], in_order[index]};
    if (rank > 0 && axis.continues(axes[rank - 1])) {
      axes[rank - 1].extent *= axis.extent;
    } else {
      axes[rank++] = axis;
    }
  }
  // A run of a few channels would leave most of a lane's packs empty, so the longest axis becomes the run.
  constexpr std::int64_t short_run = 8;
  if (axes[0].extent < short_run) std::swap(axes[0], *std::ranges::max_element(axes, {}, &Axis::extent));
  return axes;
}

}  // namespace

Region match_mask(std::string_view operation, const Region& mask, const Region& image) {
  if (mask.type != ElementType::u8) fail(operation, "the mask holds ", mask.type, ", but must hold u8");
  for (int axis = 0; axis < axis_count; ++axis) {
    const bool repeats = mask.extents[axis] == 1 && (axis == frame_axis || axis == channel_axis);
    if (mask.extents[axis] != image.extents[axis] && !repeats) {
      fail(operation, "the mask is ", mask.shape(), " but the image is ", image.shape(),
           " (frames x rows x columns x channels)");
    }
  }
  return broadcast(mask, image.shape());
}

Sample checked(std::string_view operation, const Sample& sample) {
  if (!sample.mask) return sample;
  return {sample.source, match_mask(operation, *sample.mask, sample.source)};
}

SweepPlan plan_sweep(std::string_view operation, const Sample& sample, Grouping grouping,
                     const ChunkShape& chunk) {
  SweepPlan plan;
  if (sample.source.empty()) return plan;
  plan.source = sample.source.data;
  plan.in_source.group = sample.source.strides[frame_axis];
  if (sample.mask) {
    plan.mask = sample.mask->data;
    plan.in_mask.group = sample.mask->strides[frame_axis];
  }
  const std::array<Axis, axis_count> axes = merged_axes(sample, grouping);
  const std::int64_t alignment = run_alignment / size_of(sample.source.type);
  bool aligned = element_address(sample.source) % alignment == 0;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    plan.counts[axis] = axes[axis].extent;
    plan.in_source.strides[axis] = axes[axis].in_source;
    plan.in_mask.strides[axis] = axes[axis].in_mask;
    plan.in_order.strides[axis] = axes[axis].in_order;
    if (axis > 0 && axes[axis].extent > 1) aligned = aligned && axes[axis].in_source % alignment == 0;
  }
  aligned = aligned && (grouping == Grouping::whole || plan.in_source.group % alignment == 0);

  // Packs lie at aligned addresses, so the first may start before its run.
  plan.run_length = axes[0].extent;
  const std::int64_t lead = aligned || axes[0].in_source != 1 ? 0 : alignment - 1;
  const std::int64_t packs = divide_up(plan.run_length + lead, chunk.pack);
  const auto wanted_lanes = std::bit_ceil(static_cast<std::uint64_t>(divide_up(packs, chunk.packs_per_lane)));
  plan.lanes = static_cast<int>(std::min<std::uint64_t>(wanted_lanes, chunk.max_lanes));
  plan.chunk_length = std::int64_t{plan.lanes} * chunk.packs_per_lane * chunk.pack;
  plan.counts[0] = divide_up(packs * chunk.pack, plan.chunk_length);
  if (plan.chunks() > max_work_items) {
    fail(operation, "a source of ", sample.source.shape(), " is too large for one call; take it in parts");
  }
  return plan;
}

}  // namespace kopix::detail
