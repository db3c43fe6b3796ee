#include "transfer/transfer_plan.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <kopix/detail/plan/walk.hpp>

// The device's region is the first operand of these walks, and so sets the order of the axes. The exception
// is move_through, which follows the host's order.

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
struct Footprint {
  int axes = 0;
  std::int64_t width = 0;
  std::int64_t height = 1;
  std::array<std::int64_t, 2> pitches{};
};

Footprint footprint_of(const Walk& walk) {
  const std::int64_t size = size_of(walk.operands[0].type);
  Footprint covered{.width = size};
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
  const Footprint covered = footprint_of(walk);
  const std::int64_t device_pitch = covered.pitches[device_side];
  const std::int64_t host_pitch = covered.pitches[host_side];
  for_each_outer(walk, covered.axes, [&](std::byte* device, std::byte* host) {
    engine.enqueue(direction == Direction::upload
                       ? PitchedCopy{device, host, covered.width, covered.height, device_pitch, host_pitch}
                       : PitchedCopy{host, device, covered.width, covered.height, host_pitch, device_pitch});
  });
}

std::int64_t bytes_in(const Walk& walk) {
  return walk.operands[0].shape().elements() * size_of(walk.operands[0].type);
}

/// The walk's shape without gaps, at `data`.
Region packed_like(const Walk& walk, std::byte* data) {
  Region packed = walk.operands[0];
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

/// Calls `visit` with pieces of the walk, each of at most `limit` bytes.
template <class Visitor>
void for_each_piece(const Walk& walk, std::int64_t limit, const Visitor& visit) {
  if (bytes_in(walk) <= limit) return visit(walk);
  const auto [first, second] = walk.halves();
  for_each_piece(first, limit, visit);
  for_each_piece(second, limit, visit);
}

void bounce(const CopyEngine& engine, Direction direction, const Walk& walk) {
  // Earlier work on the instance may still be writing the host's side.
  engine.wait();
  std::vector<std::byte> buffer(static_cast<std::size_t>(std::min(bytes_in(walk), bounce_bytes)));
  for_each_piece(walk, bounce_bytes, [&](const Walk& piece) {
    const Region packed = packed_like(piece, buffer.data());
    if (direction == Direction::upload) copy_on_host(piece.operands[host_side], packed);
    enqueue_all(engine, direction, make_walk(std::array{piece.operands[device_side], packed}));
    engine.wait();
    if (direction == Direction::download) copy_on_host(packed, piece.operands[host_side]);
  });
}

/// Whether the host's layout would break the transfer into single elements, or into short single rows.
bool needs_bounce(const Walk& walk) {
  const Footprint direct = footprint_of(walk);
  const bool breaks_runs =
      walk.operands[device_side].strides[0] == 1 && walk.operands[host_side].strides[0] != 1;
  constexpr std::int64_t worth_a_copy = 4096;
  const bool breaks_rows = direct.height == 1 && direct.axes < walk.rank && direct.width < worth_a_copy;
  return breaks_runs || breaks_rows;
}

// An H100's copy engine takes as long for a run of a few bytes as for one of about a hundred. For runs
// shorter than these many bytes, it is faster to go through a staging buffer on the device, or to let a
// kernel access pinned memory over PCIe.
constexpr std::int64_t staged_below = 1024;
constexpr std::int64_t mapped_below = 32;

bool has_runs_below(std::int64_t bytes, const Walk& walk) {
  return footprint_of(walk).width < std::min(bytes, bytes_in(walk));
}

/// The host's region at the address where kernels can access it, if all of it is pinned.
std::optional<Region> mapped(const CopyEngine& engine, Region host) {
  const std::span<std::byte> bytes = bytes_spanned(host);
  std::byte* const first = engine.mapped(&bytes.front());
  if (first == nullptr || engine.mapped(&bytes.back()) != first + (bytes.size() - 1)) return std::nullopt;
  host.data = first + (host.data - bytes.data());
  return host;
}

void rearrange(const CopyEngine& engine, Direction direction, const Region& device, const Region& other) {
  direction == Direction::upload ? engine.rearrange(other, device) : engine.rearrange(device, other);
}

void move_directly(const CopyEngine& engine, Direction direction, const Region& device, const Region& host) {
  const Walk walk = make_walk(std::array{device, host});
  const bool by_kernel = needs_bounce(walk) || has_runs_below(mapped_below, walk);
  if (const std::optional<Region> pinned = by_kernel ? mapped(engine, host) : std::nullopt) {
    rearrange(engine, direction, device, *pinned);
  } else if (needs_bounce(walk)) {
    bounce(engine, direction, walk);
  } else {
    enqueue_all(engine, direction, walk);
  }
}

/// Pieces cross PCIe in the host's order and without gaps, so that the runs are as long as the host's. A
/// kernel rearranges them on the device.
void move_through(std::span<std::byte> staging, const CopyEngine& engine, Direction direction,
                  const Region& device, const Region& host) {
  for_each_piece(make_walk(std::array{host, device}), std::ssize(staging), [&](const Walk& piece) {
    const Region packed = packed_like(piece, staging.data());
    if (direction == Direction::upload) move_directly(engine, direction, packed, piece.operands[0]);
    rearrange(engine, direction, piece.operands[1], packed);
    if (direction == Direction::download) move_directly(engine, direction, packed, piece.operands[0]);
  });
}

/// Whether the host's own runs are longer than those that it shares with the device.
bool gains_by_staging(const Region& device, const Region& host) {
  const Walk direct = make_walk(std::array{device, host});
  const std::int64_t own_run = footprint_of(make_walk(std::array{host, host})).width;
  return (needs_bounce(direct) || has_runs_below(staged_below, direct)) &&
         own_run > footprint_of(direct).width;
}

}  // namespace

void transfer(const CopyEngine& engine, Direction direction, const Region& source, const Region& destination,
              const TransferRoom& room) {
  if (destination.empty()) return;
  const Region& device = direction == Direction::upload ? destination : source;
  const Region& host = direction == Direction::upload ? source : destination;
  if (room.gaps_owned && source.strides == destination.strides) {
    engine.enqueue({destination.data, source.data, std::ssize(bytes_spanned(destination))});
  } else if (!room.staging.empty() && gains_by_staging(device, host)) {
    move_through(room.staging, engine, direction, device, host);
  } else {
    move_directly(engine, direction, device, host);
  }
}

}  // namespace kopix::detail
