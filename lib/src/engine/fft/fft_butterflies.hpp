#pragma once

#include "engine/fft/fft_legs.hpp"
#include "engine/fft/supported_radices.hpp"
#include "engine/fft/thread_tile.hpp"

// The steps that do arithmetic. A thread loads the legs of a butterfly, which are its points, into registers,
// transforms them, and stores them again.

namespace kopix::detail {

/// The twiddle factor of leg k is w^k. These are w and w^4, whose products give the others.
template <class Real>
struct alignas(16) TwoTwiddles {
  Complex<Real> first;
  Complex<Real> fourth;
};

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

  /// Loads a butterfly's factors ahead of their use. The general kernel holds its twiddle factors in scratch
  /// instead.
  KOPIX_INLINE void look_up([[maybe_unused]] Entry at, [[maybe_unused]] int item) {
    if constexpr (Untangles) {
      m_mirror = m_tile.entry_at(m_step.entries.start, m_step.entries.count + item);
      m_factors.first = m_tile.template small_factors<Complex<Real>>(m_step.twiddles, at.along());
    } else if constexpr (!general) {
      if (m_step.twiddles != no_table) m_factors = twiddles_of(at);
    }
  }

  /// Does the butterfly that was looked up last. start_on(side) gives where the line starts in memory.
  template <class StartOn>
  KOPIX_INLINE void run(Entry at, const StartOn& start_on) const {
    const int leg_cells = Untangles ? m_mirror.cell() - at.cell() : m_step.leg_cells;
    Legs legs;
    // Frequency N of the packed transform equals frequency 0, so both legs then read the same cell.
    load(legs, at, start_on, Untangles && !m_step.transposed && at.along() == 0 ? 0 : leg_cells);
    if constexpr (Untangles) {
      untangle(legs, at);
    } else if constexpr (Radix > largest_plain_radix && first_factor<Radix> == 1) {
      if (!transform_into_cells(legs, at)) return;
    } else {
      transform(legs, at);
    }
    store(legs, at, start_on, leg_cells);
  }

 private:
  static constexpr bool general = Where == StepPlace::anywhere;
  static constexpr bool convolves = general && Rows == 1 && Radix <= largest_plain_radix;

  [[nodiscard]] KOPIX_INLINE bool across() const { return general && Rows == 1 && m_step.across; }

  /// What chooses a butterfly's factors.
  [[nodiscard]] KOPIX_INLINE int frequency_of(Entry at, int lane) const {
    return (across() ? at.across() : at.along()) * m_step.frequency_step +
           (m_step.by_line ? (general ? m_tile.frequencies[lane] : larger(m_tile.frequencies[lane], 0)) : 0);
  }

  [[nodiscard]] KOPIX_INLINE auto factors_of(int table, Entry at, int lane) const {
    return m_tile.factor(table + first_factor_of(frequency_of(at, lane), Radix));
  }

  [[nodiscard]] KOPIX_INLINE TwoTwiddles<Real> twiddles_of(Entry at) const {
    return m_tile.template small_factors<TwoTwiddles<Real>>(m_step.twiddles, 2 * frequency_of(at, 0));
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

  template <class StartOn>
  KOPIX_INLINE void load(Legs& legs, Entry at, [[maybe_unused]] const StartOn& start_on,
                         int leg_cells) const {
    if constexpr (Tile::on_gpu && (general || Where == StepPlace::first)) {
      if (!general || m_step.from != LegStorage::scratch)
        return in_memory(read_side, start_on(read_side), at).load(m_step.from, legs);
    }
    for_each_cell(legs, at, leg_cells,
                  [](Cell& leg, const Cell& cell) KOPIX_INLINE_LAMBDA { leg.set(cell); });
  }

  template <class StartOn>
  KOPIX_INLINE void store(Legs& legs, Entry at, [[maybe_unused]] const StartOn& start_on,
                          int leg_cells) const {
    if constexpr (Tile::on_gpu && (general || Where == StepPlace::last)) {
      if (!general || m_step.to != LegStorage::scratch)
        return in_memory(write_side, start_on(write_side), at).store(m_step.to, legs);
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
    if ((convolves || (Where == StepPlace::inner && Rows == 1)) && m_step.product != Product::none) {
      if (convolves && m_step.product == Product::kernel) {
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

  /// A large prime's results would need as many registers again as its legs, so they go straight to their
  /// cells. Returns whether they are in `legs` too, to be stored elsewhere or with other values.
  KOPIX_INLINE bool transform_into_cells(Legs& legs, Entry at) const {
    const bool has_twiddles = m_step.twiddles != no_table;
    if (has_twiddles && !m_step.transposed) twiddle(legs, at);
    Cell* const first = m_tile.cells + at.cell();
    odd_prime_butterfly(legs[0], [&](int leg, const Cell& result)
                                     KOPIX_INLINE_LAMBDA { first[leg * m_step.leg_cells] = result; });
    if (m_step.to == LegStorage::scratch && !(has_twiddles && m_step.transposed)) return false;
    forget_memory();
    for_each_cell(legs, at, m_step.leg_cells,
                  [](Cell& leg, const Cell& cell) KOPIX_INLINE_LAMBDA { leg = cell; });
    if (has_twiddles && m_step.transposed) twiddle(legs, at);
    return true;
  }

  KOPIX_INLINE static void scale_leg(Legs& legs, int leg, const Cell& factor) {
    KOPIX_UNROLL
    for (int row = 0; row < Rows; ++row) legs[row][leg] = legs[row][leg] * factor;
  }

  KOPIX_INLINE void twiddle(Legs& legs, [[maybe_unused]] Entry at) const {
    if constexpr (Tile::on_gpu) {
      if (convolves && m_step.chirps) return multiply(legs, m_step.twiddles, at, true);
      const TwoTwiddles<Real> given = general ? twiddles_of(at) : m_factors;
      const Cell square = given.first * given.first;
      const Cell low[3] = {given.first, square, square * given.first};
      Cell high = given.fourth;
      KOPIX_UNROLL
      for (int leg = 1; leg < Radix; ++leg) {
        if (leg > 4 && leg % 4 == 0) high = high * given.fourth;
        scale_leg(legs, leg, leg < 4 ? low[leg - 1] : leg % 4 == 0 ? high : high * low[leg % 4 - 1]);
      }
    } else {
      multiply(legs, m_step.twiddles, at, m_step.chirps);
    }
  }

  /// Multiplies the legs by a table's factors. The first leg's twiddle factor is 1 and is skipped, but
  /// Bluestein's tables need `first_leg`.
  KOPIX_INLINE void multiply(Legs& legs, int table, Entry at, bool first_leg) const {
    if (Tile::on_gpu || m_tile.one_frequency || !m_step.by_line) {
      const auto* const factors = factors_of(table, at, 0);
      if (Rows == 1 && first_leg) scale_leg(legs, 0, Tile::in_every_lane(load_table(factors)));
      KOPIX_UNROLL
      for (int leg = 1; leg < Radix; ++leg)
        scale_leg(legs, leg, Tile::in_every_lane(load_table(factors + leg * factor_group)));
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
      const Cell odd = (a - b) * Tile::in_every_lane(m_factors.first);
      legs[row][0] = {(even.re + odd.re) * scale, (even.im + odd.im) * scale};
      legs[row][1] = {(even.re - odd.re) * scale, (odd.im - even.im) * scale};
    }
    if (!m_step.transposed) across_rows(legs);
  }

  const Tile& m_tile;
  const FftStep& m_step;
  Entry m_mirror{};
  /// These are initialised because the compiler would otherwise keep their registers for the whole kernel.
  TwoTwiddles<Real> m_factors = {};
};

/// Calls use(shape) with the one of `Shapes` that a step has.
template <class Use, class... Shapes>
KOPIX_INLINE void with_shape(TypeList<Shapes...> /*shapes*/, const FftStep& step, const Use& use) {
  const int key = shape_key(step);
  static_cast<void>(((key == Shapes::key && (use(Shapes{}), true)) || ...));
}

template <class Tile, StepPlace Where, class Shape>
using ButterfliesOf = Butterflies<Tile, Where, Shape::radix, Shape::rows, Shape::untangles>;

}  // namespace kopix::detail
