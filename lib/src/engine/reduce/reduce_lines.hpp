#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>
#include <kopix/detail/plan/walk.hpp>

#include "engine/reduce/reduce.hpp"

// Reductions along one axis, of any length and in any layout. A line is the values along that axis that give
// one result.

namespace kopix::detail {

struct LineAxis {
  std::int64_t length;
  std::int64_t stride;
};

/// A line of values that several lanes read together. Each loads `InFlight` values before it uses the first.
template <class Team, int InFlight>
class SharedLine {
 public:
  KOPIX_INLINE SharedLine(const Team& team, const Sharing& sharing, const Operand& source, std::int64_t start,
                          const LineAxis& axis, int sharer)
      : m_team(team), m_sharing(sharing), m_source(source), m_start(start), m_axis(axis), m_sharer(sharer) {}

  /// Each lane calls add(state, value) for its values, and all get the merged state.
  template <class State, class Add, class Merge>
  KOPIX_INLINE State fold(State state, const Add& add, const Merge& merge) const {
    const std::int64_t step = m_sharing.count * m_axis.stride;
    KOPIX_NO_UNROLL
    for (std::int64_t index = m_sharer; index < m_axis.length; index += InFlight * m_sharing.count) {
      const auto room =
          static_cast<int>(smaller<std::int64_t>(m_axis.length - index, InFlight * m_sharing.count));
      const auto inside = [&](int i) KOPIX_INLINE_LAMBDA { return i * m_sharing.count < room; };
      const std::int64_t first = m_start + index * m_axis.stride;
      const auto values = AnyTypeAs<double>::gather<1, InFlight>(
          m_source, [&](int i, int) KOPIX_INLINE_LAMBDA { return first + (inside(i) ? i * step : 0); });
      KOPIX_UNROLL
      for (int i = 0; i < InFlight; ++i) {
        if (inside(i)) add(state, values[i][0]);
      }
    }
    return merged_over(m_team, m_sharing, state, merge);
  }

  /// Lanes that share lines meet at barriers, so the whole team must take the same branches. For those, this
  /// is whether the condition holds in any lane of the team.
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

/// The largest state that SharedLine::fold has scratch for.
inline constexpr int line_state_bytes = 32;

template <class Reduction, int InFlight>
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
    const Sharing::Assignment assigned = sharing.assignment_in(team);
    // Spare lanes must reach the barriers, so they take an empty line.
    const bool spare = assigned.piece >= results;
    std::int64_t offsets[2];
    odometer.read(spare ? 0 : assigned.piece, offsets);
    const SharedLine<Team, InFlight> line(team, sharing, source, offsets[1],
                                          {spare ? 0 : axis.length, axis.stride}, assigned.sharer);
    AnyTypeAs<double>::scatter(
        destination, Block<double, 1, 1>{{{reduce(line)}}},
        [&](int, int) KOPIX_INLINE_LAMBDA { return !spare && assigned.sharer == 0; },
        [&](int, int) KOPIX_INLINE_LAMBDA { return offsets[0]; });
  }
};

/// Whether the values of a line lie closer together than neighbouring lines do, a pixel's channels aside.
inline bool runs_along_memory(const Walk& walk, const LineAxis& axis) {
  constexpr std::int64_t few_channels = 4;
  const int across = walk.rank > 1 && walk.extents()[0] <= few_channels ? 1 : 0;
  return std::abs(axis.stride) < std::abs(walk.sources()[0].strides[across]);
}

/// Lanes share a line where that makes their loads coalesce, or where there are too few lines to fill a GPU.
inline Sharing sharing_for(const Walk& walk, const LineAxis& axis, const LineTuning& tuning) {
  const int threads = tuning.threads;
  const std::int64_t results = walk.operands[0].shape().elements();
  const std::int64_t least_per_lane =
      results < tuning.enough_lanes ? tuning.least_per_idle_lane : tuning.least_per_busy_lane;
  const bool along = runs_along_memory(walk, axis);
  const int side_by_side = along ? 1 : lanes_up_to(results / tuning.enough_teams, tuning.lines_side_by_side);
  const int count =
      lanes_up_to(std::max<std::int64_t>(tuning.enough_lanes / results, along ? tuning.lanes_along : 1),
                  std::min<std::int64_t>(axis.length / least_per_lane, threads / side_by_side));
  return {count, along ? 1 : threads / count};
}

/// For lines that run across memory, this ignores how many there are. So a crop of an image is summed in the
/// same order as the whole, and gives the same bits.
inline Sharing sharing_by_length(const Walk& walk, const LineAxis& axis, const LineTuning& tuning) {
  if (runs_along_memory(walk, axis)) return sharing_for(walk, axis, tuning);
  const int count =
      axis.length > tuning.longest_for_one_lane ? tuning.threads / tuning.lines_side_by_side : 1;
  return {count, tuning.threads / count};
}

/// Stores reduce(line) for each line. The walk's operands are the destination and the first value of each
/// line.
template <class Exec, class Reduction>
void reduce_lines(const Exec& exec, std::string_view operation, const Walk& walk, const LineAxis& axis,
                  const Reduction& reduce, decltype(&sharing_for) choose_sharing = sharing_for) {
  constexpr int threads = reduce_tuning<Exec>.lines.threads;
  using Kernel = LineKernel<Reduction, reduce_tuning<Exec>.lines.loads_in_flight>;
  launch_in_parts(walk, [&](const Walk& part) {
    const Region& destination = part.operands[0];
    const Region& source = part.operands[1];
    const std::int64_t results = destination.shape().elements();
    if (results > max_work_items) return false;
    Kernel kernel{.odometer = {},
                  .destination = {destination.data, destination.type},
                  .source = {source.data, source.type},
                  .axis = axis,
                  .sharing = choose_sharing(part, axis, reduce_tuning<Exec>.lines),
                  .results = static_cast<int>(results),
                  .reduce = reduce};
    for (int index = 0; index < part.rank; ++index) {
      kernel.odometer.add_axis(part.extents()[index],
                               [&](int track) { return part.operands[track].strides[index]; });
    }
    launch_teams<threads, reduce_tuning<Exec>.lines.teams_per_processor>(
        exec, {operation, "lines"}, kernel.sharing.teams_for(results, threads), threads * line_state_bytes,
        kernel);
    return true;
  });
}

}  // namespace kopix::detail
