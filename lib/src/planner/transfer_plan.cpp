#include <kopix/planner/transfer_plan.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include <kopix/planner/walk.hpp>

// In these walks the device's side comes first, and so sets the order.

namespace kopix::detail {
namespace {

constexpr int device_side = 0;
constexpr int host_side = 1;

/// cudaMemcpy2D takes no larger pitch.
constexpr std::int64_t max_pitch = std::numeric_limits<std::int32_t>::max();

/// Calls `visit` with both sides' addresses for each index of the axes from `first_axis` outwards.
template <class Visitor>
void for_each_outer(const Walk& walk, int first_axis, const Visitor& visit) {
  PerAxis counts = walk.extents();
  std::fill_n(counts.begin(), first_axis, 1);
  const std::int64_t size = size_of(walk.operands[0].type);
  PerAxis index{};
  const auto address = [&](const Region& side) {
    return side.data + size * (index[0] * side.strides[0] + index[1] * side.strides[1] +
                               index[2] * side.strides[2] + index[3] * side.strides[3]);
  };
  for (index[3] = 0; index[3] < counts[3]; ++index[3]) {
    for (index[2] = 0; index[2] < counts[2]; ++index[2]) {
      for (index[1] = 0; index[1] < counts[1]; ++index[1]) {
        for (index[0] = 0; index[0] < counts[0]; ++index[0]) {
          visit(address(walk.operands[device_side]), address(walk.operands[host_side]));
        }
      }
    }
  }
}

/// The inner axes that one PitchedCopy covers.
struct Coverage {
  int axes = 0;
  std::int64_t width = 0;
  std::int64_t height = 1;
  std::array<std::int64_t, 2> pitches{};
};

Coverage coverage_of(const Walk& walk) {
  const std::int64_t size = size_of(walk.operands[0].type);
  Coverage covered{.width = size};
  if (std::ranges::all_of(walk.all(), [](const Region& side) { return side.strides[0] == 1; })) {
    covered.width *= walk.extents()[covered.axes++];
  }
  const int axis = covered.axes;
  const auto is_pitched = [&](const Region& side) {
    return side.strides[axis] * size >= covered.width && side.strides[axis] * size <= max_pitch;
  };
  if (axis < walk.rank && std::ranges::all_of(walk.all(), is_pitched)) {
    covered.height = walk.extents()[covered.axes++];
    covered.pitches = {walk.operands[device_side].strides[axis] * size,
                       walk.operands[host_side].strides[axis] * size};
  }
  return covered;
}

void enqueue_all(const CopyEngine& engine, Direction direction, const Walk& walk) {
  const Coverage covered = coverage_of(walk);
  const std::int64_t device_pitch = covered.pitches[device_side];
  const std::int64_t host_pitch = covered.pitches[host_side];
  for_each_outer(walk, covered.axes, [&](std::byte* device, std::byte* host) {
    engine.enqueue(direction == Direction::upload
                       ? PitchedCopy{device, host, covered.width, covered.height, device_pitch, host_pitch}
                       : PitchedCopy{host, device, covered.width, covered.height, host_pitch, device_pitch});
  });
}

/// The walk's shape without gaps, at `data`.
Region packed_like(const Walk& walk, std::byte* data) {
  Region packed = walk.operands[device_side];
  packed.data = data;
  std::int64_t stride = 1;
  for (int axis = 0; axis < axis_count; ++axis)
    packed.strides[axis] = std::exchange(stride, stride * packed.extents[axis]);
  return packed;
}

void copy_on_host(const Region& source, const Region& destination) {
  const Walk walk = make_walk(std::array{destination, source});
  const bool runs = walk.operands[0].strides[0] == 1 && walk.operands[1].strides[0] == 1;
  with_type(source.type, [&](auto zero) {
    if (runs) {
      const auto bytes = static_cast<std::size_t>(walk.extents()[0]) * sizeof zero;
      for_each_outer(walk, 1, [&](std::byte* to, const std::byte* from) { std::memcpy(to, from, bytes); });
    } else {
      for_each_outer(walk, 0,
                     [](std::byte* to, const std::byte* from) { std::memcpy(to, from, sizeof zero); });
    }
  });
}

void bounce(const CopyEngine& engine, Direction direction, const Walk& walk, std::vector<std::byte>& buffer) {
  const std::int64_t bytes = walk.operands[0].shape().elements() * size_of(walk.operands[0].type);
  if (bytes > bounce_bytes) {
    const auto [first, second] = walk.halves();
    bounce(engine, direction, first, buffer);
    bounce(engine, direction, second, buffer);
    return;
  }
  buffer.resize(static_cast<std::size_t>(bytes));
  const Region packed = packed_like(walk, buffer.data());
  if (direction == Direction::upload) copy_on_host(walk.operands[host_side], packed);
  enqueue_all(engine, direction, make_walk(std::array{walk.operands[device_side], packed}));
  engine.wait();
  if (direction == Direction::download) copy_on_host(packed, walk.operands[host_side]);
}

/// Whether the host's layout would break the transfer into single elements, or into short single rows.
bool needs_bounce(const Walk& walk) {
  const Coverage direct = coverage_of(walk);
  const bool breaks_runs =
      walk.operands[device_side].strides[0] == 1 && walk.operands[host_side].strides[0] != 1;
  constexpr std::int64_t worth_a_copy = 4096;
  const bool breaks_rows = direct.height == 1 && direct.axes < walk.rank && direct.width < worth_a_copy;
  return breaks_runs || breaks_rows;
}

}  // namespace

void transfer(const CopyEngine& engine, Direction direction, const Region& source,
              const Region& destination) {
  if (destination.empty()) return;
  const Walk walk = make_walk(direction == Direction::upload ? std::array{destination, source}
                                                             : std::array{source, destination});
  if (!needs_bounce(walk)) return enqueue_all(engine, direction, walk);
  // Earlier work on the instance may still be writing the host's side.
  engine.wait();
  std::vector<std::byte> buffer;
  bounce(engine, direction, walk, buffer);
}

}  // namespace kopix::detail
