#pragma once

#include <algorithm>
#include <span>

#include <kopix/detail/plan/integers.hpp>

#include "engine/fft/fft_lines.hpp"

// Lays out the scratch of a GPU's general kernel.

namespace kopix::detail {

/// As much of `whole` as fits `room` items, cut where a step's table starts.
template <class StartOf>
HeldRun run_that_fits(const HeldRun& whole, int room, std::span<const FftStep> steps,
                      const StartOf& start_of) {
  if (whole.count <= room) return whole;
  HeldRun run{whole.start, 0};
  for (const FftStep& step : steps) {
    if (const int before = start_of(step) - whole.start; before <= room)
      run.count = std::max(run.count, before);
  }
  return run;
}

/// The run of the plan's entries that these steps use.
inline HeldRun entries_of(std::span<const FftStep> steps) {
  using Kind = FftStep::Kind;
  int first = no_limit;
  int end = 0;
  for (const FftStep& step : steps) {
    if (step.kind == Kind::clear) continue;
    const int more = step.kind == Kind::untangle ? step.entries.count
                     : step.kind == Kind::prime  ? step.radix / 2
                                                 : 0;
    first = std::min(first, step.entries.start);
    end = std::max(end, step.entries.start + step.entries.count + more);
  }
  return {first, end - first};
}

/// Holds what fits the `room` bytes beside the cells, and prefers factors to entries.
inline HeldTables hold_tables(const FftPass& pass, std::span<const FftStep> steps, int lines, int point_bytes,
                              int room) {
  const auto in_vectors = [](int bytes) { return static_cast<int>(round_up(bytes, 16)); };
  const int starts_bytes = lines * 2 * int{sizeof(std::byte*)};
  const int frequencies_bytes = in_vectors(lines * int{sizeof(int)});
  const int entry_bytes = sizeof(Entry);
  room = (room - starts_bytes - frequencies_bytes) & -16;

  HeldTables held;
  held.factors = run_that_fits({pass.small_factors.start, pass.small_factors.count}, room / point_bytes,
                               steps, [](const FftStep& step) { return step.twiddles; });
  held.entries_at = held.factors.count * point_bytes;
  held.entries = run_that_fits(entries_of(steps), (room - held.entries_at) / entry_bytes, steps,
                               [](const FftStep& step) { return step.entries.start; });
  held.starts_at = held.entries_at + in_vectors(held.entries.count * entry_bytes);
  held.frequencies_at = held.starts_at + starts_bytes;
  held.cells_at = held.frequencies_at + frequencies_bytes;
  return held;
}

}  // namespace kopix::detail
