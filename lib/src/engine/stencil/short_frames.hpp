#pragma once

#include <cstdint>
#include <string_view>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/border.hpp>
#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/kernel/reader.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/stencil/stencil_passes.hpp>
#include <kopix/detail/stencil/tuning.hpp>

#include "engine/stencil/short_frames_plan.hpp"

namespace kopix::detail {

/// Both passes of a separable filter, on several short frames at once. A team filters each row from memory
/// into scratch, and then the columns. Its sums are the stencil engine's, bit for bit.
template <class Sum, class SourceReader, class Destination, class Finish>
class ShortFramesStencil {
  static constexpr int run = ShortFramesPlan::run;
  static constexpr int group = 4;
  static constexpr int sources = SourceReader::source_count;
  /// How far a run's loads may pass either end of a row.
  static constexpr int edge = max_direct_taps / 2 + 2 * run;
  static constexpr int window_rows = ShortFramesPlan::max_rows + max_direct_taps;
  /// Scratch holds element i of every run side by side. This distance from element i to element i + 1 avoids
  /// bank conflicts in shared memory.
  static constexpr int pitch = ShortFramesPlan::max_runs + 4;
  enum Track : std::uint8_t {
    destination_track,
    source_track,
    column_track = source_track + sources,
    tracks
  };

 public:
  static constexpr int scratch_bytes = run * pitch * sizeof(Sum);

  template <class Load>
  ShortFramesStencil(const ShortFramesPlan& plan, const Load& load, const Finish& finish)
      : m_reader(load, plan.images.sources()),
        m_horizontal(plan.spec.horizontal),
        m_vertical(plan.spec.vertical),
        m_divide(plan.spec),
        m_finish(finish),
        m_destination{plan.images.operands[0].data, plan.spec.destination.type},
        m_border_value(to_accumulator<Sum>(plan.spec.border_value)),
        m_source_rows(static_cast<int>(plan.spec.sources[0].extents[row_axis])),
        m_source_cols(static_cast<int>(plan.spec.sources[0].extents[col_axis])),
        m_rows(static_cast<int>(plan.spec.destination.extents[row_axis])),
        m_cols(static_cast<int>(plan.spec.destination.extents[col_axis])),
        m_first_col(static_cast<int>(plan.spec.horizontal.first)),
        m_pieces(static_cast<int>(plan.pieces)),
        m_pieces_per_team(plan.pieces_per_team),
        m_lines(plan.lines),
        m_runs_per_line(plan.runs_per_line),
        m_piece_cols(plan.runs_per_line * run),
        m_runs_per_column(static_cast<int>(divide_up(m_rows, run))) {
    for (int track = 0; track < column_track; ++track) {
      const Region& region =
          track == destination_track ? plan.spec.destination : plan.spec.sources[track - 1];
      m_row_strides[track] = region.strides[row_axis];
      m_col_strides[track] = region.strides[col_axis];
    }
    m_odometer.add_axis(plan.pieces_per_image,
                        [&](int track) { return track == column_track ? m_piece_cols.divisor() : 0; });
    for (int axis = 0; axis < plan.images.rank; ++axis) {
      m_odometer.add_axis(plan.images.extents()[axis], [&](int track) {
        return track == column_track ? 0 : plan.images.operands[track].strides[axis];
      });
    }
    const BorderMap along(plan.spec.border, m_source_cols);
    for (int k = 0; k < 2 * edge; ++k)
      m_outer_cols[k] = static_cast<int>(along(k - edge + (k < edge ? 0 : m_source_cols)));
    const BorderMap down(plan.spec.border, m_source_rows);
    for (int k = 0; k < window_rows; ++k) {
      const auto row = static_cast<int>(down(plan.spec.vertical.first + k));
      m_line_starts[k] = (row == BorderMap::outside ? m_source_rows : row) * plan.runs_per_line;
    }
  }

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    Sum* const scratch = reinterpret_cast<Sum*>(team.scratch());
    const int first_piece = team.number() * m_pieces_per_team;
    const int pieces = smaller(m_pieces - first_piece, m_pieces_per_team);
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < pieces * runs_per_piece(); item += Team::threads)
      filter_along(scratch, first_piece, item);
    team.barrier();
    const int items = pieces * m_runs_per_column.divisor() * m_piece_cols.divisor();
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < items; item += Team::threads) filter_down(scratch, first_piece, item);
  }

 private:
  [[nodiscard]] KOPIX_INLINE int runs_per_piece() const {
    return m_lines.divisor() * m_runs_per_line.divisor();
  }

  /// The column that stands for `col`, or a negative number for a constant border. In such narrow frames many
  /// loads cross the border, so this reads a table that BorderMap filled on the host. BorderMap::load would
  /// divide and branch for each of them.
  [[nodiscard]] KOPIX_INLINE int source_col(int col) const {
    if (static_cast<unsigned>(col) < static_cast<unsigned>(m_source_cols)) return col;
    return m_outer_cols[edge + (col < 0 ? col : col - m_source_cols)];
  }

  KOPIX_INLINE void filter_along(Sum* scratch, int first_piece, int item) const {
    const Division along = m_runs_per_line.divide(item);
    const Division line = m_lines.divide(along.quotient);
    std::int64_t place[tracks];
    m_odometer.read(first_piece + line.quotient, place);
    const int first_col = static_cast<int>(place[column_track]) + along.remainder * run;
    if (first_col >= m_cols) return;
    const bool is_border = line.remainder == m_source_rows;
    KOPIX_UNROLL
    for (int k = source_track; k < column_track; ++k)
      place[k] += (is_border ? 0 : line.remainder) * m_row_strides[k];
    int next = first_col + m_first_col;
    const auto sums =
        correlate<run, group, 1>(m_horizontal.value, m_horizontal.count, [&]() KOPIX_INLINE_LAMBDA {
          int cols[group];
          KOPIX_UNROLL
          for (int& col : cols) col = source_col(next++);
          const auto loaded = m_reader.template gather<1, group>([&](int source, int i,
                                                                     int) KOPIX_INLINE_LAMBDA {
            return place[source_track + source] + larger(cols[i], 0) * m_col_strides[source_track + source];
          });
          Block<Sum, 1, group> values;
          KOPIX_UNROLL
          for (int i = 0; i < group; ++i)
            values[i][0] = is_border || cols[i] < 0 ? m_border_value : loaded[i][0];
          return values;
        });
    KOPIX_UNROLL
    for (int i = 0; i < run; ++i) scratch[i * pitch + item] = sums[i][0];
  }

  KOPIX_INLINE void filter_down(const Sum* scratch, int first_piece, int item) const {
    const Division across = m_piece_cols.divide(item);
    const Division down = m_runs_per_column.divide(across.quotient);
    std::int64_t place[tracks];
    m_odometer.read(first_piece + down.quotient, place);
    const int col = static_cast<int>(place[column_track]) + across.remainder;
    if (col >= m_cols) return;
    const Sum* const column =
        scratch + across.remainder % run * pitch + across.remainder / run + down.quotient * runs_per_piece();
    const int first_row = down.remainder * run;
    int next = first_row;
    const auto sums = correlate<run, group, 1>(m_vertical.value, m_vertical.count, [&]() KOPIX_INLINE_LAMBDA {
      Block<Sum, 1, group> values;
      KOPIX_UNROLL
      for (int i = 0; i < group; ++i) values[i][0] = column[m_line_starts[next++]];
      return values;
    });
    const auto wanted = [&](int i, int) KOPIX_INLINE_LAMBDA { return i < m_rows - first_row; };
    const std::int64_t row_stride = m_row_strides[destination_track];
    const std::int64_t first =
        place[destination_track] + first_row * row_stride + col * m_col_strides[destination_track];
    Destination::scatter(m_destination, m_finish(m_divide(sums), wanted), wanted,
                         [&](int i, int) KOPIX_INLINE_LAMBDA { return first + i * row_stride; });
  }

  SourceReader m_reader;
  DirectTaps<Sum> m_horizontal;
  DirectTaps<Sum> m_vertical;
  Divide<Sum> m_divide;
  Finish m_finish;
  Operand m_destination;
  Odometer<tracks> m_odometer;
  std::int64_t m_row_strides[column_track] = {};
  std::int64_t m_col_strides[column_track] = {};
  /// The columns that stand for those before a row, and then for those after it.
  int m_outer_cols[2 * edge] = {};
  /// For each row that the vertical taps reach, with the border applied, the offset of its line in a piece.
  int m_line_starts[window_rows] = {};
  Sum m_border_value;
  int m_source_rows;
  int m_source_cols;
  int m_rows;
  int m_cols;
  int m_first_col;
  int m_pieces;
  int m_pieces_per_team;
  SmallDivisor m_lines;
  SmallDivisor m_runs_per_line;
  FastDivisor m_piece_cols;
  SmallDivisor m_runs_per_column;
};

template <class Sum, class Destination, class... Sources, class Exec, class Load, class Finish>
void run_short_frames(const Exec& exec, std::string_view operation, const ShortFramesPlan& plan,
                      const Load& load, const Finish& finish) {
  using Kernel = ShortFramesStencil<Sum, Reader<Load, Sources...>, Destination, Finish>;
  constexpr ShortFramesKernelTuning tuning =
      StencilTuningFor<Exec>::short_frames(sizeof(Sum), sizeof...(Sources));
  constexpr int min_teams =
      teams_that_fit(tuning.teams_per_multiprocessor, tuning.threads, Kernel::scratch_bytes);
  launch_teams<tuning.threads, min_teams>(exec, {operation, "short"},
                                          divide_up(plan.pieces, plan.pieces_per_team), Kernel::scratch_bytes,
                                          Kernel(plan, load, finish));
}

}  // namespace kopix::detail
