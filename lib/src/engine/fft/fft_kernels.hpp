#pragma once

#include "engine/fft/fft_butterflies.hpp"
#include "engine/fft/fft_points.hpp"

// The kernels that run a pass by following its steps.

namespace kopix::detail {

struct NoWait {
  KOPIX_INLINE void operator()() const {}
};

/// Runs any pass. On a host, the `Width` lines of a tile are the lanes of a vector; on a GPU, Width is 1.
template <class Real, bool Gpu, int Width>
struct GeneralFftKernel {
  BoundPass<Real> pass;
  FftStep steps[max_bound_steps];

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    // nvcc compiles the host's kernel for the device too, where there are no vectors and it never runs.
    if constexpr (Gpu == compiling_for_device) run(team);
  }

  template <class Team>
  KOPIX_INLINE void run(const Team& team) const {
    using Tile = ThreadTile<Real, Team::threads, Width>;
    using Kind = FftStep::Kind;
    Tile tile{pass};
    KOPIX_NO_UNROLL
    for (int number = 0; number < pass.step_count; ++number) {
      const FftStep& step = steps[number];
      if (number == 0 || (pass.reassigns_threads && number == pass.step_count - 1)) {
        tile.assign_threads(team, pass.sides[number == 0 ? read_side : write_side]);
      }
      // These do not depend on the previous step's results, so they can overlap the wait at the barrier.
      const Entry first = tile.entry(step.entries, tile.slot);
      std::byte* const source = Gpu && step.from != LegStorage::scratch ? tile.line_on(read_side) : nullptr;
      std::byte* const destination =
          Gpu && step.to != LegStorage::scratch ? tile.line_on(write_side) : nullptr;
      if (number > 0) team.barrier();
      if (step.kind <= Kind::untangle) {
        run_butterflies<StepPlace::anywhere>(EveryShape{}, tile, step, first, source, destination, NoWait{});
      } else if (step.kind <= Kind::filter) {
        const bool filters = step.kind == Kind::filter;
        PointMover<Tile>(tile, pass.sides[filters ? transfer_side : read_side]).load(step.entries, filters);
      } else if (step.kind == Kind::store) {
        PointMover<Tile>(tile, pass.sides[write_side]).store(step.entries);
      } else {
        for (int cell = tile.slot; cell < pass.line_cells; cell += tile.slots())
          tile.cells[cell] = typename Tile::Cell{};
      }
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
      ThreadTile<Real, Team::threads, 1> tile{pass};
      const auto barrier = [&]() KOPIX_INLINE_LAMBDA { team.barrier(); };
      tile.assign_threads(team, pass.sides[read_side]);
      const Entry first_entry = tile.entry(first.entries, tile.slot);
      run_butterflies<StepPlace::first>(OuterShapes{}, tile, first, first_entry, tile.line_on(read_side),
                                        nullptr, NoWait{});
      KOPIX_NO_UNROLL
      for (int number = 0; number < pass.step_count - 2; ++number) {
        const Entry entry = tile.entry(inner[number].entries, tile.slot);
        run_butterflies<StepPlace::inner>(InnerShapes{}, tile, inner[number], entry, nullptr, nullptr,
                                          barrier);
      }
      if (pass.reassigns_threads) tile.assign_threads(team, pass.sides[write_side]);
      const Entry last_entry = tile.entry(last.entries, tile.slot);
      std::byte* const destination = tile.line_on(write_side);
      run_butterflies<StepPlace::last>(OuterShapes{}, tile, last, last_entry, nullptr, destination, barrier);
    }
  }
};

}  // namespace kopix::detail
