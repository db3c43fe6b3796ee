#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include <kopix/engine/clock_instructions.hpp>
#include <kopix/engine/launch.hpp>
#include <kopix/engine/pack.hpp>
#include <kopix/planner/integers.hpp>
#include <kopix/planner/walk.hpp>

// A copy that spreads its writes evenly over a given time.

namespace kopix::detail {

struct PacedCopy {
  using Words = Pack<std::uint32_t, access_bytes / 4>;

  const std::byte* source;
  std::byte* destination;
  std::int64_t source_pitch;
  std::int64_t destination_pitch;
  FastDivisor packs_in_row;
  int packs;
  int lanes;
  float nanoseconds_per_pack;

  KOPIX_INLINE void operator()(int lane) const {
    const std::uint64_t start = nanoseconds_now();
    KOPIX_NO_UNROLL
    for (int pack = lane; pack < packs; pack += lanes) {
      const auto [row, place] = packs_in_row.divide(pack);
      const std::int64_t offset = std::int64_t{place} * access_bytes;
      const Words words = *reinterpret_cast<const Words*>(source + row * source_pitch + offset);
      // A warp's packs are due together, so that they travel together.
      const auto due =
          static_cast<std::uint64_t>(static_cast<float>(pack & -warp_lanes) * nanoseconds_per_pack);
      while (nanoseconds_now() - start < due) {
      }
      *reinterpret_cast<Words*>(destination + row * destination_pitch + offset) = words;
    }
  }
};

/// Copies between disjoint regions of one shape and type, in no less than about `duration`. Does nothing, and
/// returns false, unless both are evenly spaced rows of whole, aligned packs.
template <class Exec>
bool copy_at_pace(const Exec& exec, std::string_view operation, const Region& source,
                  const Region& destination, std::chrono::nanoseconds duration) {
  const Walk walk = make_walk(std::array{destination, source});
  const std::int64_t size = size_of(source.type);
  const std::int64_t row_bytes = walk.extents()[0] * size;
  const std::int64_t packs = row_bytes / access_bytes * walk.extents()[1];
  const auto pitch_of = [&](const Region& side) { return walk.rank == 2 ? side.strides[1] * size : 0; };
  const auto is_aligned = [&](const Region& side) {
    return side.strides[0] == 1 &&
           (element_address(side) * size | pitch_of(side) | row_bytes) % access_bytes == 0;
  };
  if (walk.empty() || walk.rank > 2 || packs > max_work_items || !std::ranges::all_of(walk.all(), is_aligned))
    return false;

  // A lane has one load in flight, so it must have time to wait for each.
  constexpr std::int64_t load_nanoseconds = 2000;
  constexpr std::int64_t most_lanes = 1 << 16;
  const std::int64_t nanoseconds = std::max<std::int64_t>(duration.count(), 1);
  const std::int64_t wanted = std::min({divide_up(packs * load_nanoseconds, nanoseconds), packs, most_lanes});
  const auto lanes = static_cast<int>(is_gpu<Exec> ? round_up(wanted, warp_lanes) : 1);
  const Region& to = walk.operands[0];
  const Region& from = walk.operands[1];
  launch_items<128, 1>(
      exec, {operation, "paced"}, lanes,
      PacedCopy{from.data, to.data, pitch_of(from), pitch_of(to), FastDivisor(row_bytes / access_bytes),
                static_cast<int>(packs), lanes, static_cast<float>(nanoseconds) / static_cast<float>(packs)});
  return true;
}

}  // namespace kopix::detail
