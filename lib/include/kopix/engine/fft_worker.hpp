#pragma once

#include <cstddef>
#include <cstdint>

#include <kopix/engine/butterfly.hpp>
#include <kopix/engine/fft_lines.hpp>
#include <kopix/planner/fft_sizes.hpp>

namespace kopix::detail {

template <class Real, int Width>
struct LanesOf {
  using Type __attribute__((vector_size(Width * sizeof(Real)))) = Real;
};
template <class Real>
struct LanesOf<Real, 1> {
  using Type = Real;
};

/// One thread's share of a tile. On a GPU that is every `slots`-th entry of one line; on a host it is every entry
/// of `Width` lines, which are the lanes of its vectors.
template <class Real, int Threads, int Width>
class FftWorker {
 public:
  using Value = typename LanesOf<Real, Width>::Type;
  using Cell = Complex<Value>;
  using Point = Complex<Real>;
  using Side = BoundSide<Real>;

  KOPIX_INLINE explicit FftWorker(const BoundPass<Real>& pass) : m_pass(pass) {}

  /// Shares out the tile so that neighbouring threads reach neighbouring points of this side.
  template <class Team>
  KOPIX_INLINE void face(const Team& team, const Side& side) {
    int line = 0;
    if constexpr (Threads > 1) {
      const int bits = m_pass.line_bits;
      line = side.lines_first ? team.lane() & ((1 << bits) - 1) : (team.lane() << bits) / Threads;
      m_slot = side.lines_first ? team.lane() >> bits : team.lane() & (slots() - 1);
    }
    m_cells = reinterpret_cast<Cell*>(team.scratch()) + line * m_pass.line_cells;
    const int first = (team.number() << m_pass.line_bits) + line;
    // Lanes past the last line repeat the first, and so store what it stores.
    for (int lane = 0; lane < Width; ++lane) {
      m_lines[lane] = m_pass.numbering.exists(first + lane) ? first + lane : first;
      m_frequencies[lane] = m_pass.numbering.sum(m_lines[lane], m_pass.numbering.frequencies);
      m_one_frequency = lane == 0 || (m_one_frequency && m_frequencies[lane] == m_frequencies[0]);
    }
    if (!m_pass.numbering.exists(first)) m_slot = idle;
  }

  KOPIX_INLINE void clear() const {
    for (int cell = m_slot; cell < m_pass.line_cells; cell += slots()) m_cells[cell] = Cell{};
  }

  /// Sets the cells to a side's points or, if `filters`, to the conjugates of their products with them.
  KOPIX_INLINE void load(const Side& side, bool filters) const {
    const Starts starts = starts_of(side);
    for (int first = m_slot; first < side.points.count; first += in_flight * slots()) {
      Entry entries[in_flight];
      KOPIX_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        entries[i] = entry(side.points, smaller(first + i * slots(), side.points.count - 1));
      }
      Cell values[in_flight];
      fetch(side, starts, entries, values);
      KOPIX_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * slots() >= side.points.count) break;
        Cell value{values[i].re * side.real_scale, values[i].im * side.imag_scale};
        if (side.real_length > 0) count_mirror_images(side, entries[i], value);
        Cell& cell = m_cells[entries[i].cell()];
        cell = filters ? (cell * value).conjugate() : value;
      }
    }
  }

  KOPIX_INLINE void store(const Side& side) const {
    const Starts starts = starts_of(side);
    const auto for_each_point = [&](const auto& put) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL_TWICE
      for (int item = m_slot; item < side.points.count; item += slots()) {
        const Entry at = entry(side.points, item);
        const Cell cell = m_cells[at.cell()];
        const Cell value{cell.re * side.real_scale, cell.im * side.imag_scale};
        KOPIX_UNROLL
        for (int lane = 0; lane < Width; ++lane) {
          if (index_of(at, lane) < side.limit) put(at, lane, Point{lane_of(value.re, lane), lane_of(value.im, lane)});
        }
      }
    };
    if (side.whole_points) {
      return for_each_point([&](Entry at, int lane, const Point& point) KOPIX_INLINE_LAMBDA {
        store_point(static_cast<Real*>(side.real.data) + starts.real[lane] + at.offset_in(side.real), point);
      });
    }
    AnyTypeAs<Real>::with_pointer({side.real.data, side.type}, [&](auto* real) KOPIX_INLINE_LAMBDA {
      using T = std::remove_pointer_t<decltype(real)>;
      auto* const imag = static_cast<T*>(side.imag.data);
      for_each_point([&](Entry at, int lane, const Point& point) KOPIX_INLINE_LAMBDA {
        real[starts.real[lane] + at.offset_in(side.real)] = narrow<T>(point.re);
        if (imag != nullptr) imag[starts.imag[lane] + at.offset_in(side.imag)] = narrow<T>(point.im);
      });
    });
  }

  /// With `loads` the legs come from the read side and not from scratch; with `stores` they go to the write side.
  KOPIX_INLINE void butterflies(const FftStep& step, bool loads, bool stores) const {
    const Real* const source = loads ? line_of(m_pass.sides[read_side]) : nullptr;
    Real* const destination = stores ? line_of(m_pass.sides[write_side]) : nullptr;
    for_each_constant(FftRadices{}, [&](auto radix) KOPIX_INLINE_LAMBDA {
      if (step.radix == radix.value) butterflies_of<decltype(radix)::value>(step, loads, source, stores, destination);
    });
  }

  KOPIX_INLINE void untangle(const FftStep& step) const {
    const bool forward = step.kind == FftStep::Kind::untangle;
    const Real scale = forward ? 0.5 : 1;
    KOPIX_UNROLL_TWICE
    for (int item = m_slot; item < step.entries.count; item += slots()) {
      const Entry at = entry(step.entries, item);
      const int mirror = entry(step.entries, step.entries.count + item).cell();
      // The highest frequency comes from the first cell too. Both are real, whatever a caller's spectrum says.
      const bool lowest = at.along() == 0;
      Cell a = m_cells[at.cell()];
      Cell b = m_cells[lowest && forward ? at.cell() : mirror].conjugate();
      if (lowest && !forward) a.im = b.im = Value{};
      const Cell even = a + b;
      const Cell odd = (a - b) * shared_factor(table(step.twiddles) + at.along());
      m_cells[at.cell()] = {(even.re + odd.re) * scale, (even.im + odd.im) * scale};
      m_cells[mirror] = {(even.re - odd.re) * scale, (odd.im - even.im) * scale};
    }
  }

 private:
  static constexpr int idle = 1 << 20;
  static constexpr int in_flight = Threads > 1 ? 8 : 1;

  struct Starts {
    std::int64_t real[Width];
    std::int64_t imag[Width];
  };

  [[nodiscard]] KOPIX_INLINE int slots() const { return Threads > 1 ? Threads >> m_pass.line_bits : 1; }
  [[nodiscard]] KOPIX_INLINE Entry entry(const Entries& run, int item) const {
    return {load_table(&m_pass.entries[run.start + item].bits)};
  }
  [[nodiscard]] KOPIX_INLINE const Point* table(int start) const {
    return reinterpret_cast<const Point*>(m_pass.factors) + start;
  }
  [[nodiscard]] KOPIX_INLINE int index_of(Entry at, int lane) const {
    return m_frequencies[lane] + at.along() * m_pass.frequency_step;
  }
  [[nodiscard]] KOPIX_INLINE Real* line_of(const Side& side) const {
    return static_cast<Real*>(side.real.data) + m_pass.numbering.sum(m_lines[0], side.real.digit_steps);
  }

  KOPIX_INLINE static Real lane_of(const Value& value, [[maybe_unused]] int lane) {
    if constexpr (Width == 1) {
      return value;
    } else {
      return value[lane];
    }
  }

  /// From point_of(lane).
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

  KOPIX_INLINE static Cell shared_factor(const Point* factor) {
    const Point point = load_table(factor);
    return {spread<Value>(point.re), spread<Value>(point.im)};
  }

  [[nodiscard]] KOPIX_INLINE Starts starts_of(const Side& side) const {
    Starts starts;
    for (int lane = 0; lane < Width; ++lane) {
      starts.real[lane] = m_pass.numbering.sum(m_lines[lane], side.real.digit_steps);
      starts.imag[lane] = side.whole_points ? 0 : m_pass.numbering.sum(m_lines[lane], side.imag.digit_steps);
    }
    return starts;
  }

  KOPIX_INLINE void fetch(const Side& side, const Starts& starts, const Entry (&entries)[in_flight],
                          Cell (&values)[in_flight]) const {
    const auto for_each_point = [&](const auto& get) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        values[i] = gathered([&](int lane) KOPIX_INLINE_LAMBDA {
          return get(entries[i], lane, index_of(entries[i], lane) < side.limit);
        });
      }
    };
    if (side.whole_points) {
      return for_each_point([&](Entry at, int lane, bool wanted) KOPIX_INLINE_LAMBDA {
        const Real* const data = static_cast<const Real*>(side.real.data);
        return load_point_if<Point>(wanted, data + starts.real[lane] + at.offset_in(side.real));
      });
    }
    AnyTypeAs<Real>::with_pointer({side.real.data, side.type}, [&](const auto* real) KOPIX_INLINE_LAMBDA {
      const auto* const imag = static_cast<decltype(real)>(side.imag.data);
      for_each_point([&](Entry at, int lane, bool wanted) KOPIX_INLINE_LAMBDA {
        return Point{load_element_if<Real>(wanted, real, starts.real[lane] + at.offset_in(side.real)),
                     load_element_if<Real>(wanted && imag != nullptr, imag,
                                           starts.imag[lane] + at.offset_in(side.imag))};
      });
    });
  }

  /// The real part of a transform of half a spectrum is that of the whole, if all but its ends count twice.
  KOPIX_INLINE void count_mirror_images(const Side& side, Entry at, Cell& value) const {
    const Cell weights = gathered([&](int lane) KOPIX_INLINE_LAMBDA {
      const int index = index_of(at, lane);
      return Point{index == 0 || 2 * index == side.real_length ? Real{1} : Real{2}, 0};
    });
    value = {value.re * weights.re, value.im * weights.re};
  }

  KOPIX_INLINE static int factor_place(int index, int radix) { return (index & -factor_group) * (radix - 1) + index; }

  template <int Radix>
  KOPIX_INLINE void multiply(Cell (&legs)[Radix], int start, bool by_line, int index) const {
    if (Width == 1 || m_one_frequency || !by_line) {
      const Point* const factors = table(start) + factor_place((by_line ? m_frequencies[0] : 0) + index, Radix);
      KOPIX_UNROLL
      for (int leg = 0; leg < Radix; ++leg) legs[leg] = legs[leg] * shared_factor(factors + leg * factor_group);
    } else {
      KOPIX_NO_UNROLL
      for (int leg = 0; leg < Radix; ++leg) {
        legs[leg] = legs[leg] * gathered([&](int lane) KOPIX_INLINE_LAMBDA {
                      return table(start)[factor_place(m_frequencies[lane] + index, Radix) + leg * factor_group];
                    });
      }
    }
  }

  /// Calls visit(leg, address, wanted) for a butterfly's legs in memory.
  template <int Radix, class Visitor>
  KOPIX_INLINE void for_each_leg(const Side& side, const Real* line, const FftStep& step, Entry at,
                                 const Visitor& visit) const {
    const std::int64_t leg_bytes = step.leg_points * (step.across ? side.real.across : side.real.along) * sizeof(Real);
    const int leg_indices = step.across ? 0 : step.leg_points * m_pass.frequency_step;
    const int room = side.limit - index_of(at, 0);
    auto* address = reinterpret_cast<std::byte*>(const_cast<Real*>(line + at.offset_in(side.real)));
    KOPIX_UNROLL
    for (int leg = 0; leg < Radix; ++leg) {
      if (leg > 0) address = stepped(address, leg_bytes);
      visit(leg, address, leg * leg_indices < room);
    }
  }

  template <int Radix>
  KOPIX_INLINE void butterflies_of(const FftStep& step, bool loads, const Real* source, bool stores,
                                   const Real* destination) const {
    const bool has_twiddles = step.twiddles != no_table;
    KOPIX_NO_UNROLL
    for (int item = m_slot; item < step.entries.count; item += slots()) {
      const Entry at = entry(step.entries, item);
      Cell* const cells = m_cells + at.cell();
      const int index = (step.across ? at.across() : at.along()) * step.frequency_step;
      Cell legs[Radix];
      if (Width == 1 && loads) {
        const Side& side = m_pass.sides[read_side];
        for_each_leg<Radix>(side, source, step, at, [&](int leg, std::byte* address, bool wanted) KOPIX_INLINE_LAMBDA {
          legs[leg] = gathered([&](int /*lane*/) KOPIX_INLINE_LAMBDA { return load_point_if<Point>(wanted, address); });
        });
        KOPIX_UNROLL
        for (int leg = 0; leg < Radix; ++leg) legs[leg].im *= side.imag_scale;
      } else {
        KOPIX_UNROLL
        for (int leg = 0; leg < Radix; ++leg) legs[leg] = cells[leg * step.leg_cells];
      }

      if (has_twiddles && !step.twiddles_last) multiply(legs, step.twiddles, step.by_line, index);
      butterfly(legs);
      if (step.kernel != no_table) {
        multiply(legs, step.kernel, step.by_line, index);
        butterfly(legs);
      }
      if (has_twiddles && (step.twiddles_last || step.kernel != no_table)) multiply(legs, step.twiddles, step.by_line, index);

      if (Width == 1 && stores) {
        const Side& side = m_pass.sides[write_side];
        for_each_leg<Radix>(side, destination, step, at, [&](int leg, std::byte* address, bool wanted) KOPIX_INLINE_LAMBDA {
          const Point point{lane_of(legs[leg].re, 0) * side.real_scale, lane_of(legs[leg].im, 0) * side.imag_scale};
          if (wanted) store_point(address, point);
        });
      } else {
        KOPIX_UNROLL
        for (int leg = 0; leg < Radix; ++leg) cells[leg * step.leg_cells] = legs[leg];
      }
    }
  }

  const BoundPass<Real>& m_pass;
  Cell* m_cells = nullptr;
  int m_slot = 0;
  int m_lines[Width] = {};
  int m_frequencies[Width] = {};
  bool m_one_frequency = true;
};

}  // namespace kopix::detail
