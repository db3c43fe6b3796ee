#pragma once

#include <cstddef>
#include <cstdint>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/window/sliver.hpp>

// The numbers that set the speed of the window engine's functors. None of them changes a result.

namespace kopix::detail {

/// The threads of a team that computes a tile, and how many such teams must fit a multiprocessor.
struct TeamTuning {
  int threads = 1;
  int teams = 1;
};

/// Measured on an NVIDIA H100.
struct GpuWindowTuning {
  /// A thread sorts 16 entries at a time, so 128 threads suit the largest tile that is sorted whole. Wider
  /// keys need more registers and more scratch.
  static constexpr TeamTuning whole_tile(int key_bytes) {
    return {.threads = 128, .teams = key_bytes == 2 ? 7 : key_bytes == 4 ? 6 : 5};
  }
  /// A tally gives each thread a column of pixels, and the widest tile has under twice this many.
  static constexpr TeamTuning batched_tile{.threads = 160, .teams = 4};

  /// A selection network holds all of its windows in registers, so larger windows and wider elements take
  /// shorter slivers.
  static constexpr SliverTuning network_median(int size, std::size_t element_bytes) {
    const int blocks = size == 3 && element_bytes != 4 ? 3 : 2;
    if (size == 3) return {.length = element_bytes < 8 ? 16 : 4, .blocks = blocks};
    if (size == 5) return {.length = element_bytes < 8 ? 8 : 2, .blocks = blocks};
    return {.length = element_bytes < 4 ? 4 : 2, .blocks = blocks};
  }

  static constexpr SliverTuning line_median(int shared, std::size_t working_bytes) {
    return {.length = 4, .blocks = working_bytes == 4 ? (shared > 20 ? 3 : 4) : 2};
  }

  /// A sliver holds the 3 x 3 pixels of each of its rows and of two more.
  static constexpr SliverTuning cube_median(std::size_t working_bytes) {
    return {.length = working_bytes == 4 ? 6 : 2, .blocks = 2};
  }

  /// Here a sliver runs across frames, so one load of a mask that they share serves 8 of them.
  static constexpr SliverTuning repair{.length = 8, .blocks = 4};

  /// With more blocks the sums spill from the registers, and the kernel loses half its speed.
  static constexpr SliverTuning bin{.length = 8, .blocks = 3};

  /// Both kinds of resize load for 4 rows at once to hide the latency of memory. A value in f64 takes two
  /// registers, so fewer blocks fit.
  static constexpr SliverTuning area_resize{.length = 16, .blocks = 3, .rows_at_once = 4};
  static constexpr SliverTuning linear_resize(std::size_t working_bytes) {
    return {.length = 16, .blocks = working_bytes == 4 ? 4 : 2, .rows_at_once = 4};
  }

  /// A shift holds 17 interpolated rows in registers. It loops over rows only at the image's edge.
  static constexpr SliverTuning shift(std::size_t working_bytes) {
    return {.length = 16, .blocks = working_bytes == 4 ? 3 : 2};
  }
};

/// A CPU has few registers and overlaps loads by itself, so the networks take shorter slivers than on a GPU,
/// and the loops load fewer rows at once.
struct HostWindowTuning {
  static constexpr TeamTuning whole_tile(int /*key_bytes*/) { return {}; }
  static constexpr TeamTuning batched_tile{};
  static constexpr SliverTuning network_median(int size, std::size_t /*element_bytes*/) {
    return {.length = size == 3 ? 4 : 2};
  }
  static constexpr SliverTuning line_median(int /*shared*/, std::size_t /*working_bytes*/) {
    return {.length = 4};
  }
  static constexpr SliverTuning cube_median(std::size_t /*working_bytes*/) { return {.length = 2}; }
  static constexpr SliverTuning repair{.length = 8};
  static constexpr SliverTuning bin{.length = 8};
  static constexpr SliverTuning area_resize{.length = 16, .rows_at_once = 2};
  static constexpr SliverTuning linear_resize(std::size_t /*working_bytes*/) { return {.length = 16}; }
  static constexpr SliverTuning shift(std::size_t /*working_bytes*/) { return {.length = 16}; }
};

template <class Exec>
using WindowTuning = GpuOrHost<Exec, GpuWindowTuning, HostWindowTuning>;

/// An image of at most `narrow_extent` rows and at least `long_extent` columns would leave most of each
/// sliver empty, so its slivers run along the long side whatever its layout. Chosen on an NVIDIA H100.
inline constexpr std::int64_t narrow_extent = 4;
inline constexpr std::int64_t long_extent = 64;

}  // namespace kopix::detail
