#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/plan/integers.hpp>

#include "engine/fft/fft_kernels.hpp"
#include "engine/fft/plan/fft_binder.hpp"

namespace kopix::detail {

template <class Real, bool Gpu>
struct FftShape {
  static constexpr int point_bytes = 2 * sizeof(Real);
  /// On a GPU, a thread for 16 points of a tile of 32 KiB.
  static constexpr int threads = Gpu ? 2048 / point_bytes : 1;
  static constexpr int most_scratch = 44 * 1024;
  static constexpr int teams_per_processor = Gpu ? teams_that_fit(4, threads, most_scratch) : 1;
  static constexpr int width = Gpu ? 1 : host_vector_bytes / sizeof(Real);
  static constexpr FftTuning tuning{.tile_cells = most_scratch / point_bytes,
                                    .max_lines = Gpu ? threads : width,
                                    .cache_cells = Gpu ? 128 / point_bytes : width,
                                    .lines_are_lanes = !Gpu};
};

/// A small job ends sooner in tiles of fewer lines than planned, on more multiprocessors.
template <class Exec>
int tile_lines_for([[maybe_unused]] const Exec& exec, int lines, [[maybe_unused]] std::int64_t line_count) {
  if constexpr (is_gpu<Exec>) {
    // Fewer would not use a whole sector of memory.
    constexpr int fewest = 4;
    const std::int64_t processors = exec.cuda_device_prop().multiProcessorCount;
    while (lines > fewest && lines / 2 * processors > line_count) lines /= 2;
  }
  return lines;
}

/// A pass that starts where the last one ended finds its first lines in a GPU's cache.
enum class TileOrder : std::uint8_t { ascending, descending };

/// The pass has at most max_work_items lines, and max_line_digits with the frames and the channels.
template <class Real, class Exec>
void run_fft_pass(const Exec& exec, std::string_view operation, const FftPass& pass,
                  const std::array<FftOperand, side_count>& operands, const FftTableMemory& tables,
                  TileOrder order) {
  using Shape = FftShape<Real, is_gpu<Exec>>;
  GeneralFftKernel<Real, is_gpu<Exec>, Shape::width> general;
  BoundPass<Real>& bound = general.pass;
  const FftBinder<Real, is_gpu<Exec>> binder(pass, operands);
  const int lines = tile_lines_for(exec, pass.lines, binder.line_count());
  [[maybe_unused]] const bool is_staged = binder.bind(bound, general.steps, tables, Shape::threads, lines);
  const auto teams = static_cast<int>(divide_up(bound.numbering.total, lines));
  const bool descends = is_gpu<Exec> && order == TileOrder::descending;
  bound.first_line = descends ? (teams - 1) * lines : 0;
  bound.team_step = descends ? -lines : lines;
  const auto launch = [&](const auto& kernel) {
    launch_teams<Shape::threads, Shape::teams_per_processor>(
        exec, {operation, pass.axis == col_axis ? "rows" : "columns"}, teams,
        lines * pass.line_cells * Shape::point_bytes, kernel);
  };
  if constexpr (is_gpu<Exec>) {
    if (is_staged) {
      StagedFftKernel<Real> staged{bound, general.steps[0], general.steps[bound.step_count - 1], {}};
      std::copy_n(general.steps + 1, bound.step_count - 2, staged.inner);
      return launch(staged);
    }
  }
  launch(general);
}

}  // namespace kopix::detail
