#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>
#include <kopix/detail/plan/walk.hpp>

#include "engine/reduce/reduce.hpp"

// Reductions along one axis, of any length and in any layout. Each result has a line of values.

namespace kopix::detail {

struct LineAxis {
  std::int64_t length;
  std::int64_t stride;
};

template <class Team>
class SharedLine {
 public:
  KOPIX_INLINE SharedLine(const Team& team, const Sharing& sharing, const Operand& source, std::int64_t start,
                          const LineAxis& axis, int sharer)
      : m_team(team), m_sharing(sharing), m_source(source), m_start(start), m_axis(axis), m_sharer(sharer) {}

  template <class State, class Add, class Merge>
  KOPIX_INLINE State fold(State state, const Add& add, const Merge& merge) const {
    constexpr int in_flight = Team::threads > 1 ? 8 : 1;
    const std::int64_t step = m_sharing.count * m_axis.stride;
    KOPIX_NO_UNROLL
    for (std::int64_t index = m_sharer; index < m_axis.length; index += in_flight * m_sharing.count) {
      const auto room =
          static_cast<int>(smaller<std::int64_t>(m_axis.length - index, in_flight * m_sharing.count));
      const auto inside = [&](int i) KOPIX_INLINE_LAMBDA { return i * m_sharing.count < room; };
      const std::int64_t first = m_start + index * m_axis.stride;
      const auto values = AnyTypeAs<double>::gather<1, in_flight>(
          m_source, [&](int i, int) KOPIX_INLINE_LAMBDA { return first + (inside(i) ? i * step : 0); });
      KOPIX_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (inside(i)) add(state, values[i][0]);
      }
    }
    return merged_over(m_team, m_sharing, state, merge);
  }

  [[nodiscard]] KOPIX_INLINE bool any(bool condition) const {
    if (m_sharing.count == 1) return condition;
    return merged_over(m_team, {Team::threads}, condition ? 1 : 0, [](int a, int b) { return a | b; }) != 0;
  }

 private:
  const Team& m_team;
  Sharing m_sharing;
  Operand m_source;
  std::int64_t m_start;
  LineAxis m_axis;
  int m_sharer;
};

/// The most that a fold's state may take.
inline constexpr int line_state_bytes = 32;

template <class Reduction>
struct LineKernel {
  Odometer<2> odometer;
  Operand destination;
  Operand source;
  LineAxis axis;
  Sharing sharing;
  int results;
  Reduction reduce;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const Sharing::Seat seat = sharing.seat_in(team);
    // Spare lanes must reach the barriers, so they take an empty line.
    const bool spare = seat.piece >= results;
    std::int64_t offsets[2];
    odometer.read(spare ? 0 : seat.piece, offsets);
    const SharedLine<Team> line(team, sharing, source, offsets[1], {spare ? 0 : axis.length, axis.stride},
                                seat.sharer);
    AnyTypeAs<double>::scatter(
        destination, Block<double, 1, 1>{{{reduce(line)}}},
        [&](int, int) KOPIX_INLINE_LAMBDA { return !spare && seat.sharer == 0; },
        [&](int, int) KOPIX_INLINE_LAMBDA { return offsets[0]; });
  }
};

/// Whether the values of a line lie closer together than neighbouring lines do, a pixel's channels aside.
inline bool runs_along_memory(const Walk& walk, const LineAxis& axis) {
  constexpr std::int64_t few_channels = 4;
  const int across = walk.rank > 1 && walk.extents()[0] <= few_channels ? 1 : 0;
  return std::abs(axis.stride) < std::abs(walk.sources()[0].strides[across]);
}

/// Lanes share a line where that makes them read neighbours, or where there are too few lines to fill a GPU.
inline Sharing sharing_for(const Walk& walk, const LineAxis& axis, int threads) {
  constexpr std::int64_t enough_lanes = 1 << 18;
  constexpr std::int64_t enough_teams = 256;
  const std::int64_t results = walk.operands[0].shape().elements();
  const std::int64_t least_per_lane = results < enough_lanes ? 8 : 32;
  const bool along = runs_along_memory(walk, axis);
  const int side_by_side = along ? 1 : lanes_up_to(results / enough_teams, warp_lanes / 2);
  const int count = lanes_up_to(std::max<std::int64_t>(enough_lanes / results, along ? warp_lanes : 1),
                                std::min<std::int64_t>(axis.length / least_per_lane, threads / side_by_side));
  return {count, along ? 1 : threads / count};
}

/// Goes by the line's length alone, so that a part of an image has its sums in the same order as the whole.
inline Sharing steady_sharing_for(const Walk& walk, const LineAxis& axis, int threads) {
  constexpr std::int64_t longest_for_one = 256;
  if (runs_along_memory(walk, axis)) return sharing_for(walk, axis, threads);
  const int count = axis.length > longest_for_one ? std::max(threads / (warp_lanes / 2), 1) : 1;
  return {count, threads / count};
}

/// Stores reduce(line) over a walk of the destination and the first value of each line.
template <class Exec, class Reduction>
void reduce_lines(const Exec& exec, std::string_view operation, const Walk& walk, const LineAxis& axis,
                  const Reduction& reduce, decltype(&sharing_for) share = sharing_for) {
  constexpr int threads = is_gpu<Exec> ? 256 : 1;
  launch_in_parts(walk, [&](const Walk& part) {
    const Region& destination = part.operands[0];
    const Region& source = part.operands[1];
    const std::int64_t results = destination.shape().elements();
    if (results > max_work_items) return false;
    LineKernel<Reduction> kernel{.odometer = {},
                                 .destination = {destination.data, destination.type},
                                 .source = {source.data, source.type},
                                 .axis = axis,
                                 .sharing = share(part, axis, threads),
                                 .results = static_cast<int>(results),
                                 .reduce = reduce};
    for (int index = 0; index < part.rank; ++index) {
      kernel.odometer.add_axis(part.extents()[index],
                               [&](int track) { return part.operands[track].strides[index]; });
    }
    launch_teams<threads, 3>(exec, {operation, "lines"}, kernel.sharing.teams_for(results, threads),
                             threads * line_state_bytes, kernel);
    return true;
  });
}

}  // namespace kopix::detail
