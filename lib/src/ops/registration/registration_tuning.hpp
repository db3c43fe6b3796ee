#pragma once

#include "engine/window/tuning.hpp"

namespace kopix::detail {

/// Measured on an NVIDIA H100.
struct GpuRegistrationTuning {
  /// These two do little arithmetic, so 8 loads in flight and many blocks hide the latency of memory.
  static constexpr SliverTuning make_grey{.length = 8, .blocks = 4};
  static constexpr SliverTuning hann_window{.length = 8, .blocks = 4};
  /// Each result reads 13 pixels, which takes more registers.
  static constexpr SliverTuning compress{.length = 8, .blocks = 3};

  /// One team samples a whole frame, so it is large. Its size sets the order of a sum, and so the last bits.
  static constexpr int level_threads = 512;
  /// The search for peaks has one thread for each column of a tile.
  static constexpr int peak_threads = 256;
  /// How many teams of that search must fit a multiprocessor, which limits a thread to 64 registers.
  static constexpr int search_teams = 4;
};

/// On a host a team is one thread, and the teams run in parallel.
struct HostRegistrationTuning {
  static constexpr SliverTuning make_grey{.length = 8};
  static constexpr SliverTuning hann_window{.length = 8};
  static constexpr SliverTuning compress{.length = 8};
  static constexpr int level_threads = 1;
  static constexpr int peak_threads = 1;
  static constexpr int search_teams = 1;
};

template <class Exec>
using RegistrationTuning = GpuOrHost<Exec, GpuRegistrationTuning, HostRegistrationTuning>;

}  // namespace kopix::detail
