#pragma once

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/plan/stencil_plan.hpp>

// The numbers that the stencil kernels are built with, for each back end. They affect only speed.
// `teams_per_multiprocessor` is a launch bound: it limits the registers of a thread.

namespace kopix::detail {

struct SeparableKernelTuning {
  int threads;
  /// It also divides a multiprocessor's shared memory among the teams.
  int teams_per_multiprocessor;
  int bundle_teams_per_multiprocessor;
  /// Blocks that a thread loads before it stores the first to scratch.
  int in_flight;
  /// The most work items in one pass over a batch.
  int batch_items;
};

struct LongKernelTuning {
  int threads;
  int teams_per_multiprocessor;
};

struct ShortFramesKernelTuning {
  int threads;
  int teams_per_multiprocessor;
};

/// Measured on an H100.
struct GpuStencilTuning {
  /// Teams of 64 or 96 threads are slower over the benchmark set. Five teams leave a thread 96 registers,
  /// and the kernel needs them all: a spill of two words costs about 3%. Most load functors, and bundles,
  /// need 128, so only four teams fit. The kernel relies on a pass having at most one item per thread.
  static constexpr SeparableKernelTuning separable(bool has_heavy_loads) {
    constexpr int threads = 128;
    return {
        .threads = threads,
        .teams_per_multiprocessor = teams_that_fit(has_heavy_loads ? 4 : 5, threads, least_stencil_scratch),
        .bundle_teams_per_multiprocessor = teams_that_fit(4, threads, least_stencil_scratch),
        .in_flight = 3,
        .batch_items = threads};
  }

  /// The kernels rely on a thread having one item. Four teams leave it 64 registers for sums in f32.
  static constexpr LongKernelTuning long_taps(int items) {
    return {.threads = items, .teams_per_multiprocessor = 4};
  }

  /// Sums in f64, or several sources, need more registers, so fewer teams fit.
  static constexpr ShortFramesKernelTuning short_frames(int sum_bytes, int sources) {
    return {.threads = 256, .teams_per_multiprocessor = sum_bytes == 4 && sources == 1 ? 4 : 2};
  }
};

/// On a CPU a team is one thread, which loops over the items. It has fewer registers than a GPU thread, and
/// the processor overlaps its loads without help.
struct HostStencilTuning {
  static constexpr SeparableKernelTuning separable(bool /*has_heavy_loads*/) {
    return {.threads = 1,
            .teams_per_multiprocessor = 1,
            .bundle_teams_per_multiprocessor = 1,
            .in_flight = 1,
            .batch_items = 256};
  }

  static constexpr LongKernelTuning long_taps(int /*items*/) {
    return {.threads = 1, .teams_per_multiprocessor = 1};
  }

  static constexpr ShortFramesKernelTuning short_frames(int /*sum_bytes*/, int /*sources*/) {
    return {.threads = 1, .teams_per_multiprocessor = 1};
  }
};

template <class Exec>
using StencilTuningFor = GpuOrHost<Exec, GpuStencilTuning, HostStencilTuning>;

}  // namespace kopix::detail
