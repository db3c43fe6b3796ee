#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/fft/butterfly.hpp"
#include "engine/fft/fft_lines.hpp"

namespace kopix::detail {

template <class Real, int Width>
struct LanesOf {
  using Type __attribute__((vector_size(Width * sizeof(Real)))) = Real;
};
template <class Real>
struct LanesOf<Real, 1> {
  using Type = Real;
};

/// One thread's view of its team's tile. On a GPU the thread takes every `slots`-th entry of one line,
/// starting at its `slot`. On a host it takes every entry of `Width` lines, which are the lanes of its
/// vectors.
template <class RealType, int Threads, int Width>
struct ThreadTile {
  using Real = RealType;
  using Value = typename LanesOf<Real, Width>::Type;
  using Cell = Complex<Value>;
  using Point = Complex<Real>;
  static constexpr int width = Width;
  static constexpr bool on_gpu = Threads > 1;
  /// The slot of a thread that has no line. It is past the last entry of every step.
  static constexpr int idle = 1 << 20;

  const BoundPass<Real>& pass;
  Cell* cells = nullptr;
  int slot = 0;
  int lines[Width] = {};
  int frequencies[Width] = {};
  /// Whether all vector lanes have the same frequency, and so the same twiddle factors.
  bool one_frequency = true;

  /// Gives this thread its line and its slot, so that neighbouring threads reach neighbouring addresses of
  /// this side.
  template <class Team>
  KOPIX_INLINE void assign_threads(const Team& team, const BoundSide<Real>& side) {
    unsigned line = 0;
    if constexpr (on_gpu) {
      const auto thread = static_cast<unsigned>(team.lane());
      line = side.lines_first ? thread & ((1U << pass.line_bits) - 1) : (thread << pass.line_bits) / Threads;
      slot = static_cast<int>(side.lines_first ? thread >> pass.line_bits : thread & (pass.slots - 1));
    }
    cells = reinterpret_cast<Cell*>(team.scratch()) + line * pass.line_cells;
    const int first = pass.first_line + team.number() * pass.team_step + static_cast<int>(line);
    for (int lane = 0; lane < Width; ++lane) {
      lines[lane] = first + lane;
      frequencies[lane] = 0;
      const bool exists =
          pass.numbering.read(lines[lane], [&](int position, std::uint32_t digit) KOPIX_INLINE_LAMBDA {
            frequencies[lane] += static_cast<int>(digit) * pass.numbering.frequencies[position];
          });
      if (!exists && lane == 0) slot = idle;
      // Vector lanes past the last line repeat the first lane's work, so their stores do no harm.
      if (!exists && lane > 0) {
        lines[lane] = first;
        frequencies[lane] = frequencies[0];
      }
      one_frequency = lane == 0 || (one_frequency && frequencies[lane] == frequencies[0]);
    }
  }

  [[nodiscard]] KOPIX_INLINE int slots() const { return on_gpu ? pass.slots : 1; }

  [[nodiscard]] KOPIX_INLINE std::byte* line_on(FftSide side) const {
    return pass.numbering.start(lines[0], pass.sides[side].real);
  }

  /// The entry at `item`, or the last one if `item` is past the end, so that callers can load before they
  /// check.
  [[nodiscard]] KOPIX_INLINE Entry entry(const Entries& run, int item) const {
    const auto index = static_cast<unsigned>(run.start + smaller(item, run.count - 1));
    return Entry{load_table(&pass.entries[index].bits)};
  }

  [[nodiscard]] KOPIX_INLINE const Point* factor(int place) const {
    return reinterpret_cast<const Point*>(pass.factors) + static_cast<unsigned>(place);
  }

  /// A point's index along the whole axis, to compare with a side's limit.
  [[nodiscard]] KOPIX_INLINE int index_of(Entry at, int lane) const {
    return frequencies[lane] + at.along() * pass.frequency_step;
  }

  KOPIX_INLINE static Point lane_of(const Cell& cell, [[maybe_unused]] int lane) {
    if constexpr (Width == 1) {
      return cell;
    } else {
      return {cell.re[lane], cell.im[lane]};
    }
  }

  /// The cell that has point_of(lane) in each vector lane.
  template <class PointOf>
  KOPIX_INLINE static Cell gathered(const PointOf& point_of) {
    if constexpr (Width == 1) {
      return point_of(0);
    } else {
      return [&]<int... Lane>(std::integer_sequence<int, Lane...>) KOPIX_INLINE_LAMBDA {
        const Point points[Width] = {point_of(Lane)...};
        return Cell{Value{points[Lane].re...}, Value{points[Lane].im...}};
      }(std::make_integer_sequence<int, Width>{});
    }
  }

  KOPIX_INLINE static Cell in_every_lane(const Point* factor) {
    const Point point = load_table(factor);
    return {spread<Value>(point.re), spread<Value>(point.im)};
  }
};

}  // namespace kopix::detail
