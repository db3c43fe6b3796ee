#pragma once

#include "engine/fft/fft_legs.hpp"
#include "engine/fft/supported_radices.hpp"
#include "engine/fft/thread_tile.hpp"

// The steps that do arithmetic. A thread loads the legs of a butterfly, which are its points, into registers,
// transforms them, and stores them again.

namespace kopix::detail {

/// One thread's work in one step. It takes `Radix` points from each of `Rows` rows and transforms along the
/// rows, and across them too if the step joins them. If it `Untangles`, the two points of a row are instead
/// the frequencies k and N - k of a packed real line.
template <class Tile, StepPlace Where, int Radix, int Rows, bool Untangles>
class Butterflies {
 public:
  using Real = typename Tile::Real;
  using Cell = typename Tile::Cell;
  using Legs = Cell[Rows][Radix];

  KOPIX_INLINE Butterflies(const Tile& tile, const FftStep& step) : m_tile(tile), m_step(step) {}

  /// `next` is the thread's first entry, and wait() returns once the step before has written the legs. Even a
  /// load that hits L1 queues behind other threads' misses, so each table lookup is issued well before its
  /// use.
  template <class Wait>
  KOPIX_INLINE void run(Entry next, std::byte* source, std::byte* destination, const Wait& wait) {
    const int count = m_step.entries.count;
    look_up(next, m_tile.slot);
    wait();
    KOPIX_NO_UNROLL
    for (int item = m_tile.slot; item < count;) {
      const Entry at = next;
      item += m_tile.slots();
      if (!once && item < count) next = m_tile.entry(m_step.entries, item);
      const int leg_cells = Untangles ? m_mirror.cell() - at.cell() : m_step.leg_cells;
      Legs legs;
      // Frequency N of the packed transform equals frequency 0, so both legs then read the same cell.
      load(legs, at, source, Untangles && !m_step.transposed && at.along() == 0 ? 0 : leg_cells);
      if constexpr (Untangles) {
        untangle(legs, at);
      } else {
        transform(legs, at);
      }
      store(legs, at, destination, leg_cells);
      if (once || item >= count) break;
      look_up(next, item);
    }
  }

 private:
  static constexpr bool general = Where == StepPlace::anywhere;
  /// Whether a thread has only one butterfly, and needs no loop. A tile of the staged kernel has at most 16
  /// points for each thread.
  static constexpr bool once = !general && !Untangles && Radix * Rows == largest_radix;

  [[nodiscard]] KOPIX_INLINE bool across() const { return general && Rows == 1 && m_step.across; }

  [[nodiscard]] KOPIX_INLINE int index_of(Entry at) const {
    return (across() ? at.across() : at.along()) * m_step.frequency_step;
  }

  /// Where a table has the factor for a butterfly's first leg. Those for the other legs follow `factor_group`
  /// apart.
  [[nodiscard]] KOPIX_INLINE auto factors_of(int table, Entry at, int lane) const {
    const int frequency = index_of(at) + (m_step.by_line ? m_tile.frequencies[lane] : 0);
    return m_tile.factor(table + (frequency & -factor_group) * (Radix - 1) + frequency);
  }

  /// Loads a butterfly's factors ahead of their use. The general kernel has no registers to spare for twiddle
  /// factors, and loads each as it multiplies.
  KOPIX_INLINE void look_up([[maybe_unused]] Entry at, [[maybe_unused]] int item) {
    if constexpr (Untangles) {
      m_mirror = m_tile.entry({m_step.entries.start + m_step.entries.count, m_step.entries.count}, item);
      m_factors[0] = Tile::in_every_lane(m_tile.factor(m_step.twiddles + at.along()));
    } else if constexpr (!general) {
      if (m_step.twiddles == no_table) return;
      const auto* const factors = factors_of(m_step.twiddles, at, 0);
      KOPIX_UNROLL
      for (int leg = 1; leg < Radix; ++leg) {
        if (leg < 4 || leg % 4 == 0) m_factors[leg] = Tile::in_every_lane(factors + leg * factor_group);
      }
    }
  }

  KOPIX_INLINE auto in_memory(FftSide side, std::byte* line, Entry at) const {
    const int leg_points = m_step.leg_points - (Untangles ? 2 * at.along() : 0);
    return LegsInMemory<Real, Radix, Rows, general>(m_tile.pass.sides[side], line, at, across(), leg_points,
                                                    m_tile.index_of(at, 0), m_tile.pass.frequency_step);
  }

  template <class Visitor>
  KOPIX_INLINE void for_each_cell(Legs& legs, Entry at, int leg_cells, const Visitor& visit) const {
    Cell* const first = m_tile.cells + at.cell();
    KOPIX_UNROLL
    for (int row = 0; row < Rows; ++row) {
      KOPIX_UNROLL
      for (int leg = 0; leg < Radix; ++leg)
        visit(legs[row][leg], first[row * m_step.row_cells + leg * leg_cells]);
    }
  }

  KOPIX_INLINE void load(Legs& legs, Entry at, [[maybe_unused]] std::byte* source, int leg_cells) const {
    if constexpr (Tile::on_gpu && (general || Where == StepPlace::first)) {
      if (!general || m_step.from != LegStorage::scratch)
        return in_memory(read_side, source, at).load(m_step.from, legs);
    }
    for_each_cell(legs, at, leg_cells,
                  [](Cell& leg, const Cell& cell) KOPIX_INLINE_LAMBDA { leg.set(cell); });
  }

  KOPIX_INLINE void store(Legs& legs, Entry at, [[maybe_unused]] std::byte* destination,
                          int leg_cells) const {
    if constexpr (Tile::on_gpu && (general || Where == StepPlace::last)) {
      if (!general || m_step.to != LegStorage::scratch)
        return in_memory(write_side, destination, at).store(m_step.to, legs);
    }
    for_each_cell(legs, at, leg_cells,
                  [](const Cell& leg, Cell& cell) KOPIX_INLINE_LAMBDA { cell.set(leg); });
  }

  KOPIX_INLINE static void across_rows([[maybe_unused]] Legs& legs) {
    if constexpr (Rows > 1) {
      KOPIX_UNROLL
      for (int leg = 0; leg < Radix; ++leg) {
        Cell column[Rows];
        KOPIX_UNROLL
        for (int row = 0; row < Rows; ++row) column[row] = legs[row][leg];
        butterfly(column);
        KOPIX_UNROLL
        for (int row = 0; row < Rows; ++row) legs[row][leg] = column[row];
      }
    }
  }

  KOPIX_INLINE void along_and_across(Legs& legs) const {
    KOPIX_UNROLL
    for (int row = 0; row < Rows; ++row) butterfly(legs[row]);
    if (Where == StepPlace::first || Where == StepPlace::last || (general && m_step.joins_rows))
      across_rows(legs);
  }

  /// A step applies its twiddle factors and then the butterfly, and a transposed step does so in reverse. A
  /// step with a product does both, with the product between them.
  KOPIX_INLINE void transform(Legs& legs, Entry at) const {
    const bool has_twiddles = m_step.twiddles != no_table;
    if (has_twiddles && !m_step.transposed) twiddle(legs, at);
    along_and_across(legs);
    if ((general || (Where == StepPlace::inner && Rows == 1)) && m_step.product != Product::none) {
      if (general && Rows == 1 && m_step.product == Product::kernel) {
        multiply(legs, m_step.kernel, at, true);
      } else if constexpr (Tile::on_gpu) {
        in_memory(transfer_side, m_tile.line_on(transfer_side), at).filter(legs);
      }
      along_and_across(legs);
    } else if (!m_step.transposed) {
      return;
    }
    if (has_twiddles) twiddle(legs, at);
  }

  KOPIX_INLINE static void scale_leg(Legs& legs, int leg, const Cell& factor) {
    KOPIX_UNROLL
    for (int row = 0; row < Rows; ++row) legs[row][leg] = legs[row][leg] * factor;
  }

  KOPIX_INLINE void twiddle(Legs& legs, [[maybe_unused]] Entry at) const {
    if constexpr (general) {
      multiply(legs, m_step.twiddles, at, m_step.chirps);
    } else {
      // The twiddle factor of leg k is w^k. Only w, w^2, w^3, w^4, w^8 and w^12 were loaded, and the other
      // nine are products of two of those.
      KOPIX_UNROLL
      for (int leg = 1; leg < Radix; ++leg) {
        scale_leg(legs, leg,
                  leg < 4 || leg % 4 == 0 ? m_factors[leg] : m_factors[leg % 4] * m_factors[leg - leg % 4]);
      }
    }
  }

  /// Multiplies the legs by a table's factors. The first leg's twiddle factor is 1 and is skipped, but
  /// Bluestein's tables need `first_leg`.
  KOPIX_INLINE void multiply(Legs& legs, int table, Entry at, bool first_leg) const {
    if (Tile::on_gpu || m_tile.one_frequency || !m_step.by_line) {
      const auto* const factors = factors_of(table, at, 0);
      if (Rows == 1 && first_leg) scale_leg(legs, 0, Tile::in_every_lane(factors));
      KOPIX_UNROLL
      for (int leg = 1; leg < Radix; ++leg)
        scale_leg(legs, leg, Tile::in_every_lane(factors + leg * factor_group));
    } else {
      for (int leg = 0; leg < Radix; ++leg) {
        scale_leg(legs, leg, Tile::gathered([&](int lane) KOPIX_INLINE_LAMBDA {
                    return factors_of(table, at, lane)[leg * factor_group];
                  }));
      }
    }
  }

  /// Makes the frequencies k and N - k of a real line from those of its packed transform. The inverse works
  /// on conjugates, and for those it is the same formula without the halving.
  KOPIX_INLINE void untangle(Legs& legs, Entry at) const {
    if (m_step.transposed) across_rows(legs);
    const Real scale = m_step.transposed ? 1 : 0.5;
    KOPIX_UNROLL
    for (int row = 0; row < Rows; ++row) {
      Cell a = legs[row][0];
      Cell b = legs[row][1].conjugate();
      // A real line's lowest and highest frequencies are real, whatever a caller's spectrum says.
      if (m_step.transposed && at.along() == 0) a.im = b.im = typename Tile::Value{};
      const Cell even = a + b;
      const Cell odd = (a - b) * m_factors[0];
      legs[row][0] = {(even.re + odd.re) * scale, (even.im + odd.im) * scale};
      legs[row][1] = {(even.re - odd.re) * scale, (odd.im - even.im) * scale};
    }
    if (!m_step.transposed) across_rows(legs);
  }

  const Tile& m_tile;
  const FftStep& m_step;
  Entry m_mirror{};
  /// These are initialised because the compiler would otherwise keep their registers for the whole kernel.
  Cell m_factors[general ? 1 : Radix] = {};
};

/// Runs a step with the Butterflies that were compiled for its shape, which must be among `Shapes`.
template <StepPlace Where, class Tile, class Wait, class... Shapes>
KOPIX_INLINE void run_butterflies(TypeList<Shapes...> /*shapes*/, const Tile& tile, const FftStep& step,
                                  Entry first, std::byte* source, std::byte* destination, const Wait& wait) {
  const auto run_if_chosen = [&](auto shape) KOPIX_INLINE_LAMBDA {
    using Shape = decltype(shape);
    if (!Shape::fits(step)) return false;
    Butterflies<Tile, Where, Shape::radix, Shape::rows, Shape::untangles>(tile, step)
        .run(first, source, destination, wait);
    return true;
  };
  static_cast<void>((run_if_chosen(Shapes{}) || ...));
}

}  // namespace kopix::detail
