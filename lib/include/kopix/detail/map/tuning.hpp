#pragma once

#include <algorithm>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/pack.hpp>
#include <kopix/detail/plan/map_plan.hpp>

// The numbers that the map and relayout kernels are built with, for each back end. They affect only speed.
// `widest` is the size in bytes of the widest element type among the operands.

namespace kopix::detail {

struct MapKernelTuning {
  /// Elements per pack.
  int length;
  /// Packs that a thread loads before it uses the first.
  int in_flight;
  /// How many times a thread loads and stores that many packs.
  int rounds;
  /// The most threads that work on one chunk of a row.
  int lanes;
  /// The launch bound: so many blocks of so many threads must fit a multiprocessor.
  int block_threads;
  int blocks = 1;

  [[nodiscard]] constexpr ChunkShape chunk() const { return {length, in_flight * rounds, lanes}; }
};

/// The fields from `pack` on go to the planner; RelayoutTuning describes them.
struct RelayoutKernelTuning {
  int threads;
  /// The launch bound, which also divides a multiprocessor's shared memory among the teams.
  int teams_per_multiprocessor;
  /// 16-byte loads that a thread issues before it stores the first to scratch.
  int in_flight;
  int pack;
  int packs_per_item;
  int alignment;
  int tile_bytes;
  int unaligned_tile_bytes;
};

/// This suits a GPU's shared memory, and also fits a CPU's L1 cache.
constexpr int relayout_tile_bytes(int widest, int sources) {
  return widest == 1 || sources > 1 ? 16'384 : 8192;
}

/// Measured on an H100.
struct GpuMapTuning {
  /// The launch bound matters even where Kokkos launches smaller blocks. With 128, nvcc compiles `correct`
  /// into a kernel that is a quarter slower.
  static constexpr int block_threads = 256;

  /// A pack of the widest type is one 16-byte access, so the accesses of a warp coalesce. Several packs in
  /// flight hide the latency of memory, but each takes registers for every source.
  static constexpr MapKernelTuning packed(int widest, int sources) {
    return {.length = access_bytes / widest,
            .in_flight = sources > 3 ? 2 : 4,
            .rounds = 1,
            .lanes = warp_lanes,
            .block_threads = block_threads};
  }

  /// Three blocks leave a thread 80 registers. Arithmetic that is wider than the operands needs those of one
  /// pack, and so does choosing a type at run time.
  static constexpr MapKernelTuning lean(int widest, int working_bytes, bool branches) {
    MapKernelTuning tuning = packed(widest, 1);
    tuning.in_flight = working_bytes > widest || branches ? 3 : 4;
    tuning.blocks = 3;
    return tuning;
  }

  /// The rows of the repeating path are short. With more packs per thread, too few threads would work on a
  /// row to write whole 32-byte sectors.
  static constexpr MapKernelTuning repeating(int widest) {
    MapKernelTuning tuning = packed(widest, 1);
    tuning.in_flight = 2;
    return tuning;
  }

  static constexpr MapKernelTuning strided() {
    return {.length = 1, .in_flight = 4, .rounds = 1, .lanes = warp_lanes, .block_threads = block_threads};
  }

  static constexpr RelayoutKernelTuning relayout(int widest, int sources) {
    const int pack = access_bytes / widest;
    constexpr int threads = 128;
    const int tile_bytes = relayout_tile_bytes(widest, sources);
    // Padding and tables add up to a quarter to a tile.
    const int scratch_bytes = tile_bytes + tile_bytes / 4;
    return {.threads = threads,
            // Several sources need more registers and more shared memory, so fewer teams fit.
            .teams_per_multiprocessor = teams_that_fit(sources == 1 ? 8 : 5, threads, scratch_bytes),
            .in_flight = 4,
            .pack = pack,
            // A thread holds about 16 source elements at a time.
            .packs_per_item = std::clamp(16 / sources / pack, 1, 4),
            // L2 reads back a 32-byte sector that two teams write in parts, so tiles meet at whole sectors.
            // For elements under 4 bytes, the extra columns that this needs cost more than it saves.
            .alignment = widest >= 4 ? 2 * pack : pack,
            .tile_bytes = tile_bytes,
            .unaligned_tile_bytes = sources == 1 && widest <= 4 ? 16'384 : 0};
  }
};

/// A CPU thread takes a long piece of a row alone, so that finding its place costs little, and leaves the
/// overlapping of loads to the processor.
struct HostMapTuning {
  /// Packs of 16 elements fill whole SIMD registers with every type.
  static constexpr MapKernelTuning packed(int /*widest*/, int /*sources*/) {
    return {.length = 16, .in_flight = 1, .rounds = 256, .lanes = 1, .block_threads = 1};
  }

  static constexpr MapKernelTuning lean(int widest, int /*working_bytes*/, bool /*branches*/) {
    return packed(widest, 1);
  }
  static constexpr MapKernelTuning repeating(int widest) { return packed(widest, 1); }

  static constexpr MapKernelTuning strided() {
    return {.length = 1, .in_flight = 1, .rounds = 1024, .lanes = 1, .block_threads = 1};
  }

  static constexpr RelayoutKernelTuning relayout(int widest, int sources) {
    const int pack = access_bytes / widest;
    return {.threads = 1,
            .teams_per_multiprocessor = 1,
            .in_flight = 1,
            .pack = pack,
            .packs_per_item = 1,
            .alignment = pack,
            .tile_bytes = relayout_tile_bytes(widest, sources),
            .unaligned_tile_bytes = 0};
  }
};

template <class Exec>
using MapTuningFor = GpuOrHost<Exec, GpuMapTuning, HostMapTuning>;

}  // namespace kopix::detail
