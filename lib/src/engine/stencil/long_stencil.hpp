#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>
#include <kopix/detail/stencil/tuning.hpp>

#include "engine/stencil/long_box.hpp"
#include "engine/stencil/long_taps.hpp"

namespace kopix::detail {

template <class Exec, class Sum, class Kernel>
void launch_on_tiles(const Exec& exec, const Label& label, const LineTiles<Sum>& tiles,
                     const Kernel& kernel) {
  constexpr LongKernelTuning tuning = StencilTuningFor<Exec>::long_taps(LineTiles<Sum>::items);
  constexpr int min_teams =
      teams_that_fit(tuning.teams_per_multiprocessor, tuning.threads, Kernel::scratch_bytes);
  launch_teams<tuning.threads, min_teams>(exec, label, tiles.teams(), Kernel::scratch_bytes, kernel);
}

/// `taps` are the pass's, in the execution space's memory. `tile_sums` has room for most_tile_sums().
template <class Fold = Summing, class Sum, class Exec>
void run_long_pass(const Exec& exec, std::string_view operation, const LongPass& pass,
                   [[maybe_unused]] const double* taps, std::span<Sum> tile_sums) {
  using Tiles = LineTiles<Sum>;
  const int count = pass.spec.vertical.count();
  const std::int64_t per_line = Tiles::pieces_per_line(pass);
  const std::int64_t summed = pass.is_box ? summed_tiles(count) : 0;
  launch_in_parts(pass.lines, [&](const Walk& part) {
    const std::int64_t lines = part.operands[0].shape().elements();
    const std::int64_t most_pieces =
        summed > 0 ? std::min(std::ssize(tile_sums), max_work_items) : max_work_items;
    if (lines * (per_line + summed) > most_pieces && lines > 1) return false;
    const Tiles tiles(pass, part, per_line);
    if constexpr (std::is_same_v<Fold, Summing>) {
      if (!pass.is_box) {
        launch_on_tiles(exec, {operation, "long"}, tiles, LongTaps<Sum>(tiles, taps, count));
        return true;
      }
    }
    const auto tap = static_cast<Sum>(pass.spec.vertical.taps[0]);
    if (summed > 0) {
      const Tiles reached(pass, part, per_line + summed - 1);
      launch_on_tiles(exec, {operation, "tile_sums"}, reached,
                      TileSums<Sum, Fold>(reached, tap, tile_sums.data()));
    }
    launch_on_tiles(exec, {operation, "box"}, tiles,
                    LongBox<Sum, Fold>(tiles, tap, count, tile_sums.data(), lines));
    return true;
  });
}

}  // namespace kopix::detail
