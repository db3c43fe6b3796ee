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

/// One thread's view of a line of its team's tile. On a host it is `Width` lines, which are the lanes of the
/// thread's vectors. A GPU's general kernel `HoldsTables`, as HeldTables describes.
template <class RealType, int Threads, int Width, bool HoldsTables>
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
  std::byte* scratch;
  /// The number of the tile's first line, and this line's place in the tile.
  int first_line;
  int place = 0;
  Cell* cells = nullptr;
  /// A thread that keeps its line for a step takes every `slots`-th entry, starting at this one.
  int slot = 0;
  int lines[Width] = {};
  int frequencies[Width] = {};
  /// Whether all vector lanes have the same frequency, and so the same twiddle factors.
  bool one_frequency = true;

  /// Turns to a line of the tile, and returns whether there is such a line.
  KOPIX_INLINE bool take_line(int line) {
    place = line;
    cells =
        reinterpret_cast<Cell*>(scratch + (HoldsTables ? pass.held.cells_at : 0)) + line * pass.line_cells;
    for (int lane = 0; lane < Width; ++lane) {
      lines[lane] = first_line + line + lane;
      frequencies[lane] =
          HoldsTables ? held<int>(pass.held.frequencies_at)[line] : pass.numbering.frequency(lines[lane]);
      // Vector lanes past the last line repeat the first lane's work, so their stores do no harm.
      if (lane > 0 && frequencies[lane] == no_line) {
        lines[lane] = lines[0];
        frequencies[lane] = frequencies[0];
      }
      one_frequency = lane == 0 || (one_frequency && frequencies[lane] == frequencies[0]);
    }
    return frequencies[0] != no_line;
  }

  /// Turns to the line of an item, sets `slot` to its entry, and returns whether there is such a line.
  KOPIX_INLINE bool take_item([[maybe_unused]] const StepItems& items, int item) {
    if constexpr (on_gpu) {
      const Division split = items.fastest.divide(item);
      slot = items.lines_first ? split.quotient : split.remainder;
      return take_line(items.lines_first ? split.remainder : split.quotient);
    } else {
      slot = item;
      return true;
    }
  }

  /// Gives a GPU's thread a line to keep, and a slot, so that neighbouring threads reach neighbouring
  /// addresses.
  KOPIX_INLINE void assign(int thread, bool lines_first) {
    const Division split = lines_first ? pass.lines.divide(thread) : pass.slots.divide(thread);
    const bool is_spare = HoldsTables && thread >= pass.lines.divisor() * slots();
    const bool exists = take_line(is_spare ? 0 : lines_first ? split.remainder : split.quotient);
    slot = is_spare || !exists ? idle : lines_first ? split.quotient : split.remainder;
  }

  [[nodiscard]] KOPIX_INLINE int slots() const { return on_gpu ? pass.slots.divisor() : 1; }

  [[nodiscard]] KOPIX_INLINE std::byte* line_on(FftSide side) const {
    if (HoldsTables && side != transfer_side) return held<std::byte*>(pass.held.starts_at)[2 * place + side];
    return pass.numbering.start(lines[0], pass.sides[side].real);
  }

  template <class T>
  [[nodiscard]] KOPIX_INLINE T* held(int at) const {
    return reinterpret_cast<T*>(scratch + at);
  }

  /// Fills in what the team holds in scratch beside its cells.
  KOPIX_INLINE void hold_tables(int thread) const {
    struct alignas(16) Vector {
      std::uint32_t words[4];
    };
    const auto* const factors = reinterpret_cast<const Vector*>(factor(pass.held.factors.start));
    const auto* const entries = reinterpret_cast<const Vector*>(pass.entries + pass.held.entries.start);
    const int factor_vectors = pass.held.entries_at >> 4;
    KOPIX_UNROLL_TWICE
    for (int vector = thread; vector < pass.held.starts_at >> 4; vector += pass.threads) {
      held<Vector>(0)[vector] =
          load_table(vector < factor_vectors ? factors + vector : entries + (vector - factor_vectors));
    }
    // The last threads are the likeliest to have had nothing to copy.
    if (const int line = pass.threads - 1 - thread; line < pass.lines.divisor()) {
      held<int>(pass.held.frequencies_at)[line] = pass.numbering.frequency(first_line + line);
      for (const FftSide side : {read_side, write_side}) {
        held<std::byte*>(pass.held.starts_at)[2 * line + side] =
            pass.numbering.start(first_line + line, pass.sides[side].real);
      }
    }
  }

  /// The entry at `item`, or the last one if `item` is past the end, so that callers can load before they
  /// check.
  [[nodiscard]] KOPIX_INLINE Entry entry(const Entries& run, int item) const {
    return entry_at(run.start, smaller(item, run.count - 1));
  }

  [[nodiscard]] KOPIX_INLINE Entry entry_at(int start, int item) const {
    if (HoldsTables && pass.held.entries.has(start))
      return held<Entry>(pass.held.entries_at)[start - pass.held.entries.start + item];
    return Entry{load_table(&pass.entries[static_cast<unsigned>(start + item)].bits)};
  }

  /// A Point, or several as one, from a table that may be held.
  template <class Factors>
  [[nodiscard]] KOPIX_INLINE Factors small_factors(int table, int index) const {
    if (HoldsTables && pass.held.factors.has(table))
      return *reinterpret_cast<const Factors*>(held<Point>(0) + (table - pass.held.factors.start + index));
    return load_table(reinterpret_cast<const Factors*>(factor(table + index)));
  }

  /// For the tables that the planner leaves room for.
  [[nodiscard]] KOPIX_INLINE Point held_factor(int at) const {
    return HoldsTables ? held<Point>(0)[at - pass.held.factors.start] : *factor(at);
  }

  [[nodiscard]] KOPIX_INLINE const Point* factor(int at) const {
    return reinterpret_cast<const Point*>(pass.factors) + static_cast<unsigned>(at);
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

  KOPIX_INLINE static Cell in_every_lane(const Point& point) {
    return {spread<Value>(point.re), spread<Value>(point.im)};
  }
};

}  // namespace kopix::detail
