#pragma once

#include <cmath>
#include <cstdlib>
#include <limits>
#include <string_view>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/special_values.hpp>
#include <kopix/detail/window/folding_border.hpp>
#include <kopix/detail/window/patches.hpp>

#include "engine/warp/interpolation.hpp"
#include "engine/warp/tuning.hpp"
#include "engine/warp/warp_positions.hpp"

// Each thread interpolates the source at the positions of a sliver. See docs/engines/warp.md.

namespace kopix::detail {

/// What becomes of a position past the centres of the outermost pixels.
enum class Beyond : std::uint8_t { border, missing, wrapped };

/// A checked warp.
struct WarpTask {
  std::string_view operation;
  Region source;
  Region destination;
  WarpGeometry geometry;
  Border border;
  double border_value;
  /// The source has this many more pixels on each side than the positions count.
  int margin = 0;
  /// The result for a position that is NaN or too far away.
  double missing = not_a_number;
  Beyond beyond = Beyond::border;
};

/// `Interpolation` is one of interpolation.hpp, and `Source` lists the source's possible types.
template <class Interpolation, class Source>
class Warping {
  using Working = typename Source::Value;
  static constexpr int taps = Interpolation::taps;
  using Square = Block<Working, taps, taps>;

 public:
  static constexpr SliverTuning tuning = warp_tuning(taps, sizeof(Working));
  static constexpr int at_once = tuning.rows_at_once;

  Warping(const WarpTask& task, bool transposed)
      : m_image(task.source),
        m_positions(task.geometry, transposed),
        m_rows(task.border, task.source.extents[row_axis]),
        m_cols(task.border, task.source.extents[col_axis]),
        m_constant(static_cast<Working>(task.border_value)),
        m_missing(static_cast<Working>(task.missing)),
        m_margin(task.margin),
        m_beyond(task.beyond),
        m_row_periods(Border::wrap, std::max<std::int64_t>(task.source.extents[row_axis] - 1, 1)),
        m_col_periods(Border::wrap, std::max<std::int64_t>(task.source.extents[col_axis] - 1, 1)),
        m_inset(taps == 1 && task.beyond != Beyond::border ? 1 : 0) {
    const bool fits =
        std::max(std::abs(m_image.row), std::abs(m_image.col)) <= std::numeric_limits<int>::max();
    const auto starts = [&](int axis) {
      return static_cast<unsigned>(
          fits ? std::max<std::int64_t>(task.source.extents[axis] - taps + 1 - 2 * m_inset, 0) : 0);
    };
    m_inner_rows = starts(row_axis);
    m_inner_cols = starts(col_axis);
    m_row_step = static_cast<int>(m_image.row);
    m_col_step = static_cast<int>(m_image.col);
  }

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const WarpPositions::Column column = m_positions.column(sliver.at, sliver.length);
    const std::int64_t plane = m_image.plane(sliver.at);
    const SliverWriter writer = sliver.writer();
    KOPIX_NO_UNROLL
    for (int done = 0; done < sliver.length; done += at_once) {
      WarpPosition<Working> positions[at_once];
      m_positions.find(column, done, positions);
      const int inset = taps == 1 ? m_inset : 0;
      bool are_inside = true;
      KOPIX_UNROLL
      for (int i = 0; i < at_once; ++i) {
        are_inside &= static_cast<unsigned>(first_of(positions[i].row) - inset) < m_inner_rows;
        are_inside &= static_cast<unsigned>(first_of(positions[i].col) - inset) < m_inner_cols;
      }
      const Results results = are_inside ? inside(plane, positions) : at_edge(plane, positions);
      SliverWriter{writer.destination, writer.offset + done * writer.step, writer.step, writer.length - done}
          .store_all<AnyTypeAs<Working>, false>(results);
    }
  }

 private:
  using Results = Block<Working, 1, at_once>;
  using AllPositions = WarpPosition<Working>[at_once];

  /// Only a spline's source has a margin.
  [[nodiscard]] KOPIX_INLINE int first_of(const Place<Working>& place) const {
    return Interpolation::first(place) + (taps == 4 ? m_margin : 0);
  }

  KOPIX_INLINE static Working careful_value(const Square& square, const WarpPosition<Working>& at) {
    if constexpr (taps == 2) {
      return Interpolation::careful_value(square, at.row.past, at.col.past);
    } else {
      return Interpolation::value(square, at.row.past, at.col.past);
    }
  }

  [[nodiscard]] KOPIX_INLINE Results inside(std::int64_t plane, const AllPositions& at) const {
    Square squares[at_once];
    Source::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < at_once; ++i) {
        const auto* line = data + plane + std::int64_t{first_of(at[i].row)} * m_row_step +
                           std::int64_t{first_of(at[i].col)} * m_col_step;
        KOPIX_UNROLL
        for (int down = 0; down < taps; ++down) {
          if (down > 0) line += m_row_step;
          KOPIX_UNROLL
          for (int along = 0; along < taps; ++along)
            squares[i][down][along] = widened<Working>(line[std::int64_t{m_col_step} * along]);
        }
      }
    });
    Results results;
    Working sum = 0;
    KOPIX_UNROLL
    for (int i = 0; i < at_once; ++i) {
      results[i][0] = Interpolation::value(squares[i], at[i].row.past, at[i].col.past);
      sum += results[i][0];
    }
    if (taps == 2 && !Kokkos::isfinite(sum)) {
      KOPIX_UNROLL
      for (int i = 0; i < at_once; ++i) results[i][0] = careful_value(squares[i], at[i]);
    }
    return results;
  }

  [[nodiscard]] KOPIX_INLINE Results at_edge(std::int64_t plane, const AllPositions& at) const {
    Results results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < at_once; ++i) {
      WarpPosition<Working> position = at[i];
      if (m_beyond != Beyond::border)
        position = {within_centres(position.row, m_rows, m_row_periods),
                    within_centres(position.col, m_cols, m_col_periods)};
      const int top = first_of(position.row);
      const int left = first_of(position.col);
      // Most results that a turn leaves outside the source are nowhere near it.
      if (position.row.pixel == nowhere || position.col.pixel == nowhere || is_beyond(top, m_rows) ||
          is_beyond(left, m_cols)) {
        results[i][0] = m_missing;
        continue;
      }
      std::int64_t row_offsets[taps];
      std::int64_t col_offsets[taps];
      KOPIX_UNROLL
      for (int k = 0; k < taps; ++k) {
        row_offsets[k] = plane + m_rows(top + k) * m_image.row;
        col_offsets[k] = m_cols(left + k) * m_image.col;
      }
      Square square = Source::template gather<taps, taps>(
          m_image.operand,
          [&](int down, int along) KOPIX_INLINE_LAMBDA { return row_offsets[down] + col_offsets[along]; });
      KOPIX_UNROLL
      for (int k = 0; k < taps * taps; ++k) {
        const bool is_constant = m_rows.is_constant(top + k / taps) || m_cols.is_constant(left + k % taps);
        square[k / taps][k % taps] = is_constant ? m_constant : square[k / taps][k % taps];
      }
      results[i][0] = careful_value(square, position);
    }
    return results;
  }

  /// Whether a square sees only a constant border. Its value is then also that of a missing position.
  KOPIX_INLINE static bool is_beyond(int first, const FoldingBorder& line) {
    return line.is_constant(first) && (first > 0 || first <= -taps);
  }

  /// A position that only rounding has put past an end stays there.
  [[nodiscard]] KOPIX_INLINE Place<Working> within_centres(const Place<Working>& place,
                                                           const FoldingBorder& line,
                                                           const FoldingBorder& periods) const {
    constexpr Working slack = sizeof(Working) == 4 ? 0 : 1e-10;
    const int last = line.extent() - 1;
    const bool is_before = place.pixel < (place.past < 1 - slack ? 0 : -1);
    if (place.pixel == nowhere || (!is_before && place.pixel < last + (place.past > slack ? 0 : 1)))
      return place;
    if (m_beyond == Beyond::missing) return {nowhere, 0};
    const int pixel = periods(place.pixel);
    // The ends of a period coincide. As in SciPy, a position before the source takes the far one.
    return {is_before && pixel == 0 && place.past == 0 ? last : pixel, place.past};
  }

  DeviceImage m_image;
  WarpPositions m_positions;
  FoldingBorder m_rows;
  FoldingBorder m_cols;
  Working m_constant;
  Working m_missing;
  int m_margin;
  Beyond m_beyond;
  FoldingBorder m_row_periods;
  FoldingBorder m_col_periods;
  /// The nearest pixel may be an outermost one though the position lies past its centre.
  int m_inset;
  /// How many rows and columns can be the first of a square that lies inside the source. They are 0 if a
  /// stride does not fit an int.
  unsigned m_inner_rows;
  unsigned m_inner_cols;
  int m_row_step;
  int m_col_step;
};

template <class Interpolation, class Source, class Exec>
void run_warp_task(const Exec& exec, const WarpTask& task) {
  using Functor = Warping<Interpolation, Source>;
  const bool transposed =
      distance_along(task.destination, row_axis) < distance_along(task.destination, col_axis);
  const Region destination = transposed ? task.destination.swapped(row_axis, col_axis) : task.destination;
  Patch patch(sliver_grid(destination, Functor::tuning.length), destination);
  if (is_gpu<Exec>) {
    const int fastest = fastest_axis(destination);
    if (fastest != col_axis)
      patch.widen({fastest == frame_axis ? frame_axis : channel_axis}, warp_neighbour_bits);
    patch.widen({col_axis}, warp_neighbour_bits);
    patch.widen({row_axis}, warp_patch_bits);
  }
  run_patches(exec, task.operation, destination, patch, Functor(task, transposed));
}

}  // namespace kopix::detail
