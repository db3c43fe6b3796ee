#pragma once

#include <cstdint>

#include <kopix/detail/config.hpp>

// The numbers that set the speed of the pack engine, measured on an NVIDIA H100 and H200. None of them
// changes a result.

namespace kopix::detail {

/// A thread makes `rows` rows of `pack` results.
struct PackTuning {
  int rows;
  int pack;
  /// Whether it asks L2 for the rows of later threads. That gains up to a tenth where instructions, and not
  /// memory, set the pace.
  bool prefetches = true;
};

/// This leaves a thread 128 registers. With fewer, the sums spill.
inline constexpr int pack_blocks = 2;
inline constexpr std::int64_t pack_prefetch_bytes = 2 << 20;

constexpr PackTuning square_tuning(int side) {
  return {.rows = side <= 7 ? 8 : 4, .pack = 4, .prefetches = false};
}

/// A thread unpacks each element that it loads, so its results should share many. But a pack of more than 16
/// bytes is stored in halves of sectors, which is slower.
constexpr PackTuning separable_tuning(int across, int down) {
  // On AMD's GPUs, 16 rows spill from the registers, and so do 8 with taps on both axes.
  if (across == 1) return {.rows = KOPIX_KOKKOS_HIP ? 8 : 16, .pack = 4, .prefetches = false};
  return {.rows = down == 1 || KOPIX_KOKKOS_HIP ? 4 : 8, .pack = 8};
}

/// Whether a GPU's separable sums read integers as subnormal floats. Only nvcc is told never to flush those
/// to 0.
inline constexpr bool gpu_reads_subnormals = !KOPIX_KOKKOS_HIP;

inline constexpr PackTuning pack_median_tuning{.rows = 8, .pack = 8};

/// A thread at a border takes about 10 microseconds. So the other engines are faster unless a call has this
/// many elements, and a frame this many threads along and down.
inline constexpr std::int64_t least_packed_elements = 1 << 23;
inline constexpr int least_packs_along = 60;
inline constexpr int least_packs_down = 30;

}  // namespace kopix::detail
