#pragma once

#include "engine/fft/fft_butterflies.hpp"
#include "engine/fft/fft_points.hpp"
#include "engine/fft/fft_primes.hpp"

// The kernels that run a pass by following its steps.

namespace kopix::detail {

/// Runs any pass. On a host, the `Width` lines of a tile are the lanes of a vector; on a GPU, Width is 1.
template <class Real, bool Gpu, int Width, class Shapes>
struct GeneralFftKernel {
  BoundPass<Real> pass;
  FftStep steps[max_bound_steps];
  StepItems items[max_bound_steps];

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    // nvcc compiles the host's kernel for the device too, where there are no vectors and it never runs.
    if constexpr (Gpu == compiling_for_device) run(team);
  }

  template <class Team>
  KOPIX_INLINE void run(const Team& team) const {
    using Tile = ThreadTile<Real, Team::threads, Width, Gpu>;
    using Kind = FftStep::Kind;
    Tile whole{pass, team.scratch(), pass.first_line + team.number() * pass.team_step};
    if constexpr (Gpu) {
      whole.hold_tables(team.lane());
    } else if (!whole.take_line(0)) {
      return;
    }
    KOPIX_NO_UNROLL
    for (int number = 0; number < pass.step_count; ++number) {
      const FftStep& step = steps[number];
      // A GPU's thread keeps nothing from one step to the next, which leaves all registers to the
      // butterflies.
      Tile tile = whole;
      team.barrier();
      if (step.kind <= Kind::untangle) {
        with_shape(Shapes{}, step, [&](auto shape) KOPIX_INLINE_LAMBDA {
          run_butterflies<decltype(shape)>(team.lane(), tile, step, items[number]);
        });
      } else if (step.kind == Kind::prime) {
        run_prime_step(team, tile, step, items[number]);
      } else {
        if constexpr (Gpu) tile.assign(team.lane(), items[number].lines_first);
        move_points(tile, step);
      }
    }
  }

  template <class Shape, class Tile>
  KOPIX_INLINE void run_butterflies(int thread, Tile& tile, const FftStep& step,
                                    const StepItems& work) const {
    KOPIX_NO_UNROLL
    for (int item = thread; item < work.count; item += Gpu ? pass.threads : 1) {
      const bool exists = tile.take_item(work, item);
      const Entry at = tile.entry_at(step.entries.start, tile.slot);
      if (!exists) continue;
      ButterfliesOf<Tile, StepPlace::anywhere, Shape> butterflies(tile, step);
      butterflies.look_up(at, tile.slot);
      butterflies.run(at, [&](FftSide side) KOPIX_INLINE_LAMBDA { return tile.line_on(side); });
    }
  }

  template <class Tile>
  KOPIX_INLINE void move_points(const Tile& tile, const FftStep& step) const {
    using Kind = FftStep::Kind;
    if (step.kind <= Kind::filter) {
      const bool filters = step.kind == Kind::filter;
      PointMover<Tile>(tile, pass.sides[filters ? transfer_side : read_side]).load(step.entries, filters);
    } else if (step.kind == Kind::store) {
      PointMover<Tile>(tile, pass.sides[write_side]).store(step.entries);
    } else {
      for (int cell = tile.slot; cell < pass.line_cells; cell += tile.slots())
        tile.cells[cell] = typename Tile::Cell{};
    }
  }
};

/// A faster kernel for a GPU's passes over powers of two. Only its first step reads the source and only its
/// last writes the destination, so their addresses take no registers in the steps between.
template <class Real>
struct StagedFftKernel {
  BoundPass<Real> pass;
  FftStep first;
  FftStep last;
  FftStep inner[max_staged_steps - 2];

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    if constexpr (compiling_for_device) {
      ThreadTile<Real, Team::threads, 1, false> tile{pass, team.scratch(),
                                                     pass.first_line + team.number() * pass.team_step};
      tile.assign(team.lane(), pass.sides[read_side].lines_first);
      run_step<StepPlace::first>(OuterShapes{}, team, tile, first);
      KOPIX_NO_UNROLL
      for (int number = 0; number < pass.step_count - 2; ++number)
        run_step<StepPlace::inner>(InnerShapes{}, team, tile, inner[number]);
      if (pass.reassigns_threads) tile.assign(team.lane(), pass.sides[write_side].lines_first);
      run_step<StepPlace::last>(OuterShapes{}, team, tile, last);
    }
  }

  /// A thread keeps its line. Even a load that hits L1 queues behind other threads' misses, so each table
  /// lookup is issued well before its use.
  template <StepPlace Where, class Shapes, class Team, class Tile>
  KOPIX_INLINE void run_step(Shapes shapes, const Team& team, const Tile& tile, const FftStep& step) const {
    const int count = step.entries.count;
    Entry next = tile.entry(step.entries, tile.slot);
    std::byte* const start = Where == StepPlace::inner
                                 ? nullptr
                                 : tile.line_on(Where == StepPlace::first ? read_side : write_side);
    with_shape(shapes, step, [&](auto shape) KOPIX_INLINE_LAMBDA {
      using Shape = decltype(shape);
      // A tile has at most 16 points for each thread, so the largest butterflies need no loop.
      constexpr bool once = !Shape::untangles && Shape::radix * Shape::rows == largest_plain_radix;
      ButterfliesOf<Tile, Where, Shape> butterflies(tile, step);
      butterflies.look_up(next, smaller(tile.slot, count - 1));
      if (Where != StepPlace::first) team.barrier();
      KOPIX_NO_UNROLL
      for (int item = tile.slot; item < count;) {
        const Entry at = next;
        item += tile.slots();
        if (!once && item < count) next = tile.entry(step.entries, item);
        butterflies.run(at, [&](FftSide) KOPIX_INLINE_LAMBDA { return start; });
        if (once || item >= count) break;
        butterflies.look_up(next, item);
      }
    });
  }
};

}  // namespace kopix::detail
