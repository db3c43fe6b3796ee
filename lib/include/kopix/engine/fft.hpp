#pragma once

#include <array>
#include <string_view>

#include <kopix/engine/fft_binder.hpp>
#include <kopix/engine/fft_kernels.hpp>
#include <kopix/engine/launch.hpp>
#include <kopix/planner/integers.hpp>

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

/// The pass has at most max_work_items lines, and max_line_digits with the frames and the channels.
template <class Real, class Exec>
void run_fft_pass(const Exec& exec, std::string_view operation, const FftPass& pass,
                  const std::array<FftOperand, side_count>& operands, const FftTableMemory& tables) {
  using Shape = FftShape<Real, is_gpu<Exec>>;
  GeneralFftKernel<Real, is_gpu<Exec>, Shape::width> general;
  const BoundPass<Real>& bound = general.pass;
  [[maybe_unused]] const bool is_staged =
      FftBinder<Real, is_gpu<Exec>>(pass, operands).bind(general.pass, general.steps, tables, Shape::threads);
  const auto launch = [&](const auto& kernel) {
    launch_teams<Shape::threads, Shape::teams_per_processor>(
        exec, {operation, pass.axis == col_axis ? "rows" : "columns"},
        divide_up(bound.numbering.total, pass.lines), pass.lines * pass.line_cells * Shape::point_bytes,
        kernel);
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
