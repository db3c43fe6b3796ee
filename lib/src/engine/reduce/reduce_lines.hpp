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

/// The lines of one launch, by number.
struct Lines {
  Odometer<2> odometer;
  Operand destination;
  Operand source;
  LineAxis axis;
  int count;

  [[nodiscard]] KOPIX_INLINE std::int64_t start_of(int line) const {
    std::int64_t offsets[2];
    odometer.read(line, offsets);
    return offsets[1];
  }

  KOPIX_INLINE void store(int line, double result) const {
    std::int64_t offsets[2];
    odometer.read(line, offsets);
    AnyTypeAs<double>::scatter(
        destination, Block<double, 1, 1>{{{result}}}, [](int, int) KOPIX_INLINE_LAMBDA { return true; },
        [&](int, int) KOPIX_INLINE_LAMBDA { return offsets[0]; });
  }
};

/// Calls launch(part, lines) for parts of a walk that are small enough for one launch. The walk's operands
/// are the destination and the first value of each line.
template <class Launch>
void for_each_part_of_lines(const Walk& walk, const LineAxis& axis, const Launch& launch) {
  launch_in_parts(walk, [&](const Walk& part) {
    const Region& destination = part.operands[0];
    const Region& source = part.operands[1];
    const std::int64_t count = destination.shape().elements();
    if (count > max_work_items) return false;
    Lines lines{.odometer = {},
                .destination = {destination.data, destination.type},
                .source = {source.data, source.type},
                .axis = axis,
                .count = static_cast<int>(count)};
    for (int index = 0; index < part.rank; ++index) {
      lines.odometer.add_axis(part.extents()[index],
                              [&](int track) { return part.operands[track].strides[index]; });
    }
    launch(part, lines);
    return true;
  });
}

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
  Lines lines;
  Sharing sharing;
  Reduction reduce;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const auto [number, sharer] = sharing.assignment_in(team);
    // Spare lanes must reach the barriers, so they take an empty line.
    const bool spare = number >= lines.count;
    const double result =
        reduce(SharedLine<Team, InFlight>(team, sharing, lines.source, lines.start_of(spare ? 0 : number),
                                          {spare ? 0 : lines.axis.length, lines.axis.stride}, sharer));
    if (!spare && sharer == 0) lines.store(number, result);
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

/// Stores reduce(line) for each line of a walk, where `line` is a SharedLine.
template <class Exec, class Reduction>
void reduce_lines(const Exec& exec, std::string_view operation, const Walk& walk, const LineAxis& axis,
                  const Reduction& reduce) {
  constexpr LineTuning tuning = reduce_tuning<Exec>.lines;
  using Kernel = LineKernel<Reduction, tuning.loads_in_flight>;
  for_each_part_of_lines(walk, axis, [&](const Walk& part, const Lines& lines) {
    const Sharing sharing = sharing_for(part, axis, reduce_tuning<Exec>.lines);
    launch_teams<tuning.threads, tuning.teams_per_processor>(
        exec, {operation, "lines"}, sharing.teams_for(lines.count, tuning.threads),
        tuning.threads * line_state_bytes, Kernel{lines, sharing, reduce});
  });
}

}  // namespace kopix::detail
