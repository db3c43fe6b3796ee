#pragma once

#include <cstdint>
#include <limits>

#include <kopix/detail/backend/launch.hpp>

// The numbers that fit the reduce engine to a back end. Most also fix the order of a floating-point sum, so
// changing one may change the last bits of results.

namespace kopix::detail {

/// For reading whole frames.
struct SweepTuning {
  /// The threads of a team that takes statistics, or merges results.
  int threads;
  /// How many teams should fit one multiprocessor, which bounds the registers of a thread.
  int teams_per_processor;
  /// A pack is one widest access, but has at least this many elements.
  int least_pack;
  /// The most packs that a lane loads before it uses the first.
  int packs_in_flight;
  /// The most lanes that share a chunk.
  int chunk_lanes;
  /// Whether neighbouring lanes take neighbouring frames, where the frames interleave in memory.
  bool lanes_cross_frames;
};

/// For counting into bins.
struct CountTuning {
  int threads;
  int teams_per_processor;
  /// Each team clears its counts and adds them to memory, so it should have at least this many elements.
  std::int64_t least_per_team;
  /// The most teams in a pass. It must be large enough that a team's counts fit 32 bits.
  std::int64_t most_teams;
};

/// For lines of any length, which several lanes may share.
struct LineTuning {
  int threads;
  int teams_per_processor;
  /// How many values a lane loads before it uses the first.
  int loads_in_flight;
  /// So many lanes, or so many teams, keep the whole device busy.
  std::int64_t enough_lanes;
  std::int64_t enough_teams;
  /// The fewest values that repay a lane's part in a merge, while the device has idle lanes and once it has
  /// none.
  int least_per_idle_lane;
  int least_per_busy_lane;
  /// So many lanes read neighbouring values of a line that runs along memory.
  int lanes_along;
  /// Up to so many neighbouring lines are read together, if lines run across memory.
  int lines_side_by_side;
};

/// For lines that a team sorts in its scratch.
struct SortTuning {
  int threads;
  int teams_per_processor;
  /// A team takes as many rows as fit `most_bytes`, up to `most_rows`.
  int most_bytes;
  int most_rows;
  /// For elements of 1, 2, 4 and 8 bytes: the medians of longer lines are found sooner by counting.
  std::int64_t longest_median[4];
};

/// For lines that are ranked by counting.
struct SelectTuning {
  LineTuning lines;
  /// Medians of 32-bit keys need fewer registers than the rest, so more of their teams fit a multiprocessor.
  int light_teams_per_processor;
  /// What one bin of all the team's lines may take, which limits those lines.
  int bytes_of_one_bin;
};

/// For lines that one lane holds in registers.
struct ShortLineTuning {
  int threads;
  /// The lanes that share a chunk of a row of results, and how many results each lane takes.
  int chunk_lanes;
  int rounds;
  /// The most values that a lane holds. Longer lines are sorted in scratch, which pays sooner for elements of
  /// up to 16 bits.
  int longest;
  int longest_of_16_bits;
};

/// For sums and extremes, where one lane takes a pack of neighbouring lines.
struct FoldTuning {
  int threads;
  /// The lanes that share a chunk of a row of results, and how many packs each lane takes.
  int chunk_lanes;
  int rounds;
  /// The lines in a pack.
  int pack;
  /// A lane loads 16 bytes of each line before it uses the first, but at most this many values.
  int most_in_flight;
  /// Lines that are longer than `short_length` are folded this way only if there are `many_lines`.
  std::int64_t short_length;
  std::int64_t many_lines;
};

struct ReduceTuning {
  SweepTuning sweep;
  CountTuning count;
  LineTuning lines;
  SortTuning sort;
  SelectTuning select;
  ShortLineTuning short_lines;
  FoldTuning fold;
};

/// Measured on an H100. A warp reads neighbouring packs so that its loads coalesce, and each lane keeps
/// several loads in flight to hide the latency of memory.
inline constexpr ReduceTuning gpu_reduce_tuning{
    .sweep = {.threads = 128,
              .teams_per_processor = 8,
              .least_pack = 1,
              .packs_in_flight = 4,
              .chunk_lanes = warp_lanes,
              .lanes_cross_frames = true},
    .count = {.threads = 256, .teams_per_processor = 4, .least_per_team = 1 << 16, .most_teams = 2048},
    .lines = {.threads = 256,
              .teams_per_processor = 3,
              .loads_in_flight = 8,
              // An H100 holds 2048 threads on each of its 132 multiprocessors.
              .enough_lanes = 1 << 18,
              .enough_teams = 256,
              .least_per_idle_lane = 8,
              .least_per_busy_lane = 32,
              .lanes_along = warp_lanes,
              .lines_side_by_side = warp_lanes / 2},
    .sort = {.threads = 128,
             .teams_per_processor = 4,
             // With room for merging, and Kokkos's own share, this makes 48 KiB.
             .most_bytes = 45'900,
             .most_rows = 128,
             .longest_median = {256, 512, 1024, 512}},
    // Teams that read parts of the same sectors drift apart, and then miss the cache. So it pays to leave a
    // few multiprocessors idle, for more lines side by side.
    .select = {.lines = {.threads = 256,
                         .teams_per_processor = 2,
                         .loads_in_flight = 16,
                         .enough_lanes = 1 << 17,
                         .enough_teams = 96,
                         .least_per_idle_lane = 32,
                         .least_per_busy_lane = 48,
                         .lanes_along = warp_lanes,
                         .lines_side_by_side = warp_lanes},
               .light_teams_per_processor = 4,
               .bytes_of_one_bin = 128},
    // A thread has at most 255 registers.
    .short_lines =
        {.threads = 128, .chunk_lanes = warp_lanes, .rounds = 1, .longest = 128, .longest_of_16_bits = 16},
    // With fewer lines, a lane for each pack would leave most of the GPU idle while it walks a long line.
    .fold = {.threads = 256,
             .chunk_lanes = warp_lanes,
             .rounds = 1,
             .pack = 4,
             .most_in_flight = 8,
             .short_length = 64,
             .many_lines = 1 << 20}};

constexpr LineTuning lines_of_one_lane(int loads_in_flight) {
  return {.threads = 1,
          .teams_per_processor = 1,
          .loads_in_flight = loads_in_flight,
          .enough_lanes = 1,
          .enough_teams = 1,
          .least_per_idle_lane = loads_in_flight,
          .least_per_busy_lane = loads_in_flight,
          .lanes_along = 1,
          .lines_side_by_side = 1};
}

/// For any CPU. A team is one thread, so nothing is shared, and the processor overlaps loads by itself. Packs
/// of 16 elements vectorise in every type, and many rounds repay the divisions that find a chunk.
inline constexpr ReduceTuning host_reduce_tuning{
    .sweep = {.threads = 1,
              .teams_per_processor = 1,
              .least_pack = 16,
              .packs_in_flight = 1,
              .chunk_lanes = 1,
              .lanes_cross_frames = false},
    .count = {.threads = 1, .teams_per_processor = 1, .least_per_team = 1 << 16, .most_teams = 64},
    .lines = lines_of_one_lane(1),
    .sort = {.threads = 1,
             .teams_per_processor = 1,
             .most_bytes = 32'000,
             .most_rows = 32,
             .longest_median = {48, 512, 2048, 256}},
    .select = {.lines = lines_of_one_lane(8), .light_teams_per_processor = 1, .bytes_of_one_bin = 8},
    .short_lines = {.threads = 1, .chunk_lanes = 1, .rounds = 256, .longest = 16, .longest_of_16_bits = 16},
    .fold = {.threads = 1,
             .chunk_lanes = 1,
             .rounds = 16,
             .pack = 16,
             .most_in_flight = 1,
             .short_length = std::numeric_limits<std::int64_t>::max(),
             .many_lines = 1}};

template <class Exec>
inline constexpr ReduceTuning reduce_tuning = is_gpu<Exec> ? gpu_reduce_tuning : host_reduce_tuning;

}  // namespace kopix::detail
