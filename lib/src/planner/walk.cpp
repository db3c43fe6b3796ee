#include <kopix/planner/walk.hpp>

#include <algorithm>
#include <limits>

#include <kopix/planner/checks.hpp>
#include <kopix/planner/integers.hpp>

namespace kopix::detail {
namespace {

void swap_axes(Walk& walk, int axis, int other) {
  for (int k = 0; k < walk.operand_count; ++k) walk.operands[k] = walk.operands[k].swapped(axis, other);
  std::swap(walk.channel.steps[axis], walk.channel.steps[other]);
}

/// Unit axes go last.
void sort_axes(Walk& walk) {
  const auto key = [&](int axis) {
    return walk.extents()[axis] == 1 ? std::numeric_limits<std::int64_t>::max()
                                     : walk.operands[0].strides[axis];
  };
  for (int next = 1; next < axis_count; ++next) {
    for (int axis = next; axis > 0 && key(axis) < key(axis - 1); --axis) swap_axes(walk, axis, axis - 1);
  }
}

bool continues(const Walk& walk, int inner, int outer) {
  const std::int64_t extent = walk.extents()[inner];
  return (walk.channel.steps[inner] * extent - walk.channel.steps[outer]) % walk.channel.count == 0 &&
         std::ranges::all_of(walk.all(),
                             [&](const Region& r) { return r.strides[inner] * extent == r.strides[outer]; });
}

void merge_axes(Walk& walk) {
  for (int outer = axis_count - 1; outer > 0; --outer) {
    if (walk.extents()[outer] == 1 || !continues(walk, outer - 1, outer)) continue;
    for (int k = 0; k < walk.operand_count; ++k) {
      PerAxis& extents = walk.operands[k].extents;
      extents[outer - 1] *= std::exchange(extents[outer], 1);
    }
  }
}

}  // namespace

Walk Walk::sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step) const {
  Walk part = *this;
  for (int k = 0; k < operand_count; ++k) part.operands[k] = operands[k].sliced(axis, first, count, step);
  part.channel.first = (channel.first + first * channel.steps[axis]) % channel.count;
  part.channel.steps[axis] = positive_remainder(channel.steps[axis] * step, channel.count);
  return part;
}

std::pair<Walk, Walk> Walk::halves() const {
  int axis = rank - 1;
  while (axis > 0 && extents()[axis] == 1) --axis;
  const std::int64_t half = extents()[axis] / 2;
  return {sliced(axis, 0, half), sliced(axis, half, extents()[axis] - half)};
}

Walk make_walk(std::span<const Region> operands, TrackChannel track) {
  Walk walk;
  walk.operand_count = static_cast<int>(operands.size());
  std::ranges::copy(operands, walk.operands.begin());
  if (walk.empty()) return walk;
  if (track == TrackChannel::yes) {
    walk.channel.count = walk.extents()[channel_axis];
    walk.channel.steps[channel_axis] = 1 % walk.channel.count;
  }
  for (int axis = 0; axis < axis_count; ++axis) {
    const std::int64_t extent = walk.extents()[axis];
    if (walk.operands[0].strides[axis] < 0) walk = walk.sliced(axis, extent - 1, extent, -1);
  }
  sort_axes(walk);
  merge_axes(walk);
  sort_axes(walk);
  walk.rank = axis_count - static_cast<int>(std::ranges::count(walk.extents(), 1));
  if (walk.rank == 0) {
    // A single element is a flat run of one.
    walk.rank = 1;
    for (Region& operand : walk.operands) operand.strides[0] = 1;
  }
  return walk;
}

Walk pointwise_walk(std::string_view operation, std::initializer_list<NamedRegion> sources,
                    const Region& destination) {
  check_destination(operation, destination);
  std::array<Region, max_sources + 1> operands{destination};
  std::size_t count = 1;
  for (const auto& [name, region] : sources) {
    operands[count] = match_shape(operation, name, region, destination);
    check_overlap(operation, name, operands[count++], destination, InPlace::allowed);
  }
  return make_walk({operands.data(), count});
}

}  // namespace kopix::detail
