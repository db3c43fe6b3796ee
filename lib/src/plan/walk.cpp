#include <kopix/detail/plan/walk.hpp>

#include <algorithm>
#include <cstdlib>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

/// The axes by the destination's stride, smallest first.
std::array<int, axis_count> axes_in_memory_order(const Region& destination) {
  std::array order{channel_axis, col_axis, row_axis, frame_axis};
  std::ranges::sort(order, {}, [&](int axis) { return std::abs(destination.strides[axis]); });
  return order;
}

/// Adds an axis outside the walk's others, merged with the last one if it continues that.
void append_axis(Walk& walk, std::span<const Region> operands, int axis, TrackChannel track) {
  const std::int64_t extent = operands[0].extents[axis];
  const std::int64_t direction = operands[0].strides[axis] < 0 ? -1 : 1;
  const int next = walk.rank;
  ChannelTrack& channel = walk.channel;
  if (axis == channel_axis && channel.count > 1) {
    channel.first = direction < 0 ? extent - 1 : 0;
    channel.steps[next] = positive_remainder(direction, channel.count);
  }
  bool continues =
      next > 0 &&
      (channel.count == 1 ||
       (channel.steps[next - 1] * walk.extents()[next - 1] - channel.steps[next]) % channel.count == 0);
  if (continues && track == TrackChannel::apart)
    continues = channel.steps[next - 1] + channel.steps[next] == 0;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    Region& operand = walk.operands[k];
    if (direction < 0) operand.data += (extent - 1) * operands[k].strides[axis] * size_of(operand.type);
    operand.strides[next] = direction * operands[k].strides[axis];
    continues = continues && operand.strides[next - 1] * operand.extents[next - 1] == operand.strides[next];
  }
  if (continues) {
    channel.steps[next] = 0;
  } else {
    ++walk.rank;
  }
  for (std::size_t k = 0; k < operands.size(); ++k) walk.operands[k].extents[walk.rank - 1] *= extent;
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
  if (operands[0].empty()) {
    std::ranges::copy(operands, walk.operands.begin());
    return walk;
  }
  for (std::size_t k = 0; k < operands.size(); ++k) {
    walk.operands[k] = {operands[k].data, operands[k].type, {1, 1, 1, 1}, {}};
  }
  if (track != TrackChannel::no) walk.channel.count = operands[0].extents[channel_axis];
  for (const int axis : axes_in_memory_order(operands[0])) {
    if (operands[0].extents[axis] > 1) append_axis(walk, operands, axis, track);
  }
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
