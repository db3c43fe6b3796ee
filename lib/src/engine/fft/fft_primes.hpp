#pragma once

#include "engine/fft/plan/fft_sizes.hpp"
#include "engine/fft/thread_tile.hpp"

// Butterflies of any odd prime p, as direct sums. The legs n and p - n are a pair, which meets the same
// cosines and opposite sines. Pairs are taken in Rader's order, n = g^j for a generator g. Pair j then meets
// the root g^(i + j) in the results of pair i, so a thread that computes neighbouring pairs slides a window
// over the roots, and loads only one for each term.

namespace kopix::detail {

/// One thread's work in a prime step: `Pairs` pairs of results of one butterfly at a time. Those are a group.
template <class Tile, int Pairs>
class PrimeButterflies {
 public:
  using Cell = typename Tile::Cell;
  using Point = typename Tile::Point;

  KOPIX_INLINE PrimeButterflies(const Tile& tile, const FftStep& step)
      : m_tile(tile), m_step(step), m_reciprocal((1 << reciprocal_bits) / step.radix + 1) {}

  /// Results replace the legs, so all groups of a butterfly are computed in one round, before any is stored.
  template <class Team>
  KOPIX_INLINE void run(const Team& team, const StepItems& items) {
    const int groups = (pair_count() + Pairs - 1) / Pairs;
    const int per_round = Tile::on_gpu ? m_tile.pass.threads / groups : 1;
    const int own_group = team.lane() / per_round;
    const bool has_twiddles = m_step.twiddles != no_table;
    KOPIX_NO_UNROLL
    for (int first = 0; first < items.count; first += per_round) {
      const int item = first + team.lane() - own_group * per_round;
      const bool has_work = item < items.count && own_group < groups && m_tile.take_item(items, item);
      const Entry at = m_tile.entry_at(m_step.entries.start, has_work ? m_tile.slot : 0);
      const auto for_each_group = [&](const auto& body) KOPIX_INLINE_LAMBDA {
        if constexpr (Tile::on_gpu) {
          if (has_work) body(own_group * Pairs, 0);
        } else {
          for (int group = 0; group < groups; ++group) body(group * Pairs, group);
        }
      };
      if (has_twiddles && !m_step.transposed) {
        for_each_group([&](int pair, int) KOPIX_INLINE_LAMBDA { twiddle(at, pair); });
        team.barrier();
      }
      Sums sums[Tile::on_gpu ? 1 : largest_prime / 2 / Pairs + 1];
      // The compiler would otherwise keep these registers for the whole kernel.
      if constexpr (Tile::on_gpu) sums[0] = {};
      for_each_group([&](int pair, int own) KOPIX_INLINE_LAMBDA { sums[own] = sum(at, pair); });
      team.barrier();
      for_each_group([&](int pair, int own) KOPIX_INLINE_LAMBDA {
        store(at, pair, sums[own]);
        if (has_twiddles && m_step.transposed) twiddle(at, pair);
      });
    }
  }

 private:
  /// The parts of a group's results that come from cosines and from sines, and the sum of all legs.
  struct Sums {
    Cell even[Pairs];
    Cell odd[Pairs];
    Cell total;
  };

  [[nodiscard]] KOPIX_INLINE int pair_count() const { return m_step.radix / 2; }

  /// Enough for a leg times a generator, which is under 2^13.
  static constexpr int reciprocal_bits = 22;

  [[nodiscard]] KOPIX_INLINE int remainder(int product) const {
    return product - (product * m_reciprocal >> reciprocal_bits) * m_step.radix;
  }

  /// The number of a pair's first leg, and its cell's distance from that of leg 0.
  [[nodiscard]] KOPIX_INLINE Entry leg_of(int pair) const {
    return m_tile.entry_at(m_step.entries.start, m_step.entries.count + pair);
  }

  [[nodiscard]] KOPIX_INLINE int mirror_cell(Entry leg) const {
    return m_step.radix * m_step.leg_cells - leg.cell();
  }

  [[nodiscard]] KOPIX_INLINE Cell root(int power) const {
    return Tile::in_every_lane(m_tile.held_factor(m_step.kernel + power));
  }

  KOPIX_INLINE static void add_product(Cell& sum, const Cell& term, const typename Tile::Value& factor) {
    sum.re = multiply_add(term.re, factor, sum.re);
    sum.im = multiply_add(term.im, factor, sum.im);
  }

  [[nodiscard]] KOPIX_INLINE Sums sum(Entry at, int first_pair) const {
    const Cell* const legs = m_tile.cells + at.cell();
    Sums sums;
    sums.total.set(legs[0]);
    Cell window[Pairs];
    KOPIX_UNROLL
    for (int i = 0; i < Pairs; ++i) {
      sums.even[i].set(sums.total);
      sums.odd[i].set(Cell{});
      if (i < Pairs - 1) window[i].set(root(first_pair + i));
    }
    const int generator = leg_of(1).along();
    int leg = 1;
    KOPIX_NO_UNROLL
    for (int first = 0; first < pair_count(); first += Pairs) {
      KOPIX_UNROLL
      for (int j = 0; j < Pairs; ++j) {
        if (j > 0 && first + j >= pair_count()) break;
        window[(j + Pairs - 1) % Pairs].set(root(first_pair + first + j + Pairs - 1));
        const Cell& near = legs[leg * m_step.leg_cells];
        const Cell& far = legs[(m_step.radix - leg) * m_step.leg_cells];
        const Cell plus = near + far;
        const Cell minus = near - far;
        leg = remainder(leg * generator);
        sums.total.set(sums.total + plus);
        KOPIX_UNROLL
        for (int i = 0; i < Pairs; ++i) {
          add_product(sums.even[i], plus, window[(i + j) % Pairs].re);
          add_product(sums.odd[i], minus, window[(i + j) % Pairs].im);
        }
      }
    }
    return sums;
  }

  KOPIX_INLINE void store(Entry at, int first_pair, const Sums& sums) const {
    Cell* const legs = m_tile.cells + at.cell();
    if (first_pair == 0) legs[0].set(sums.total);
    KOPIX_UNROLL
    for (int i = 0; i < Pairs; ++i) {
      if (first_pair + i >= pair_count()) break;
      const Entry leg = leg_of(first_pair + i);
      legs[leg.cell()].set(sums.even[i] - sums.odd[i].over_i());
      legs[mirror_cell(leg)].set(sums.even[i] + sums.odd[i].over_i());
    }
  }

  /// Multiplies a group's legs by their twiddle factors, in their cells.
  KOPIX_INLINE void twiddle(Entry at, int first_pair) const {
    const auto scale = [&](int cell, int leg) KOPIX_INLINE_LAMBDA {
      Cell& value = m_tile.cells[at.cell() + cell];
      value.set(value * Tile::gathered([&](int lane) KOPIX_INLINE_LAMBDA {
                  const int frequency = (m_step.across ? at.across() : at.along()) * m_step.frequency_step +
                                        (m_step.by_line ? m_tile.frequencies[lane] : 0);
                  return m_tile.template small_factors<Point>(
                      m_step.twiddles, first_factor_of(frequency, m_step.radix) + leg * factor_group);
                }));
    };
    KOPIX_NO_UNROLL
    for (int pair = first_pair; pair < smaller(first_pair + Pairs, pair_count()); ++pair) {
      const Entry leg = leg_of(pair);
      scale(leg.cell(), leg.along());
      scale(mirror_cell(leg), m_step.radix - leg.along());
    }
  }

  Tile m_tile;
  const FftStep& m_step;
  int m_reciprocal;
};

/// All threads of a team must call this, even idle ones.
template <class Team, class Tile>
KOPIX_INLINE void run_prime_step(const Team& team, const Tile& tile, const FftStep& step,
                                 const StepItems& items) {
  unrolled<most_pairs - fewest_pairs + 1>([&](auto more) KOPIX_INLINE_LAMBDA {
    constexpr std::uint8_t pairs = fewest_pairs + decltype(more)::value;
    if (step.pairs == pairs) PrimeButterflies<Tile, pairs>(tile, step).run(team, items);
  });
}

}  // namespace kopix::detail
