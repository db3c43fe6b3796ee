#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/reader.hpp>
#include <kopix/detail/map/relayout_loader.hpp>
#include <kopix/detail/map/tuning.hpp>
#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {

/// Maps operands whose contiguous axes differ, with wide accesses to all of them. A team copies a tile of
/// each source to scratch, and then writes the destination. A work item is `Count` aligned packs of one run
/// of the destination.
template <class SourceReader, class Destination, int Length, int Count, int InFlight>
class Relayout : AlignedByKokkos {
  static constexpr int sources = SourceReader::source_count;
  static constexpr int pad = std::max(SourceReader::widest, 4);
  enum Track : std::uint8_t { corner_track, column_track, row_track, layer_track, channel_track, tracks };

 public:
  template <class Functor>
  Relayout(const Walk& walk, const RelayoutPlan& plan, const Functor& functor)
      : Relayout(walk, plan, functor, std::make_index_sequence<sources>{}) {}

  [[nodiscard]] int scratch_bytes() const {
    return m_tables_start + m_table_length * sources * int{sizeof(int)};
  }

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    Tile tile = find(team);
    KOPIX_UNROLL
    for (int source = 0; source < sources; ++source)
      tile.origins[source] = m_loaders[source].load(team, tile.lines);
    tabulate_groups(team, tile);
    team.barrier();

    const int runs = m_roles[row_role].extent * tile.layers;
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < runs * m_items.divisor(); item += Team::threads)
      write_packs(tile, item);
    if (m_ragged && tile.is_first) write_ends(team, tile, runs, m_alignment_bits, true);
    if (m_ragged && tile.remaining < m_run_length + (1 << m_alignment_bits)) {
      write_ends(team, tile, runs, length_bits, false);
    }
  }

 private:
  static constexpr int length_bits = std::countr_zero(static_cast<unsigned>(Length));

  struct Tile {
    std::int64_t corner;
    bool is_first;
    /// Elements from the tile's start to the end of the destination's runs, clamped to fit an int.
    int remaining;
    int rows;
    int layers;
    int channel;
    int* tables;
    std::byte* lines;
    int origins[sources];
  };

  /// The tile writes the elements of a run from `begin` to `end`. Both are aligned in memory.
  struct Run {
    std::int64_t offset;
    int row;
    int layer;
    int begin;
    int end;
  };

  template <class Functor, std::size_t... Index>
  Relayout(const Walk& walk, const RelayoutPlan& plan, const Functor& functor,
           std::index_sequence<Index...> /*sources*/)
      : m_reader(functor, walk.sources()),
        m_loaders{{plan, plan.sources[Index], walk.sources()[Index]}...},
        m_destination{walk.operands[0].data, walk.operands[0].type},
        m_items(plan.items_per_run),
        m_rows(plan.roles[row_role].extent),
        m_group(plan.roles[group_role].extent),
        m_channels(walk.channel.count),
        m_first_channel(static_cast<int>(walk.channel.first)),
        m_order(plan.channel_order.nibbles),
        m_reordered(plan.reordered),
        m_run_length(m_group.divisor() * plan.roles[column_role].extent),
        m_alignment_bits(std::countr_zero(static_cast<unsigned>(plan.alignment))),
        m_phase(static_cast<int>(element_address(walk.operands[0]) % plan.alignment)),
        m_ragged(plan.ragged),
        m_table_length(m_group.divisor() > 1 ? m_group.divisor() + Length - 1 : 0),
        m_tables_start(padded<pad>(plan.staged_bytes)) {
    for (int role = 0; role < tile_roles; ++role) {
      m_roles[role] = plan.roles[role];
      for (int source = 0; source < sources; ++source)
        m_pitches[source][role] = plan.sources[source].pitches[role];
      if (const int axis = m_roles[role].axis; axis >= 0) {
        m_strides[role] = walk.operands[0].strides[axis];
        m_channel_steps[role] = static_cast<int>(walk.channel.steps[axis]);
      }
    }
    m_channel_steps[column_role] = static_cast<int>(walk.channel.steps[0]);
    for (const int axis : plan.order) {
      m_odometer.add_axis(plan.counts[axis], [&](int track) -> std::int64_t {
        if (track == corner_track) return plan.steps[axis] * walk.operands[0].strides[axis];
        if (track == channel_track) return plan.steps[axis] * walk.channel.steps[axis] % walk.channel.count;
        return axis == m_roles[column_role + track - column_track].axis ? plan.steps[axis] : 0;
      });
    }
  }

  template <class Team>
  [[nodiscard]] KOPIX_INLINE Tile find(const Team& team) const {
    std::int64_t sums[tracks];
    m_odometer.read(team.number(), sums);
    const std::int64_t remaining = (m_roles[column_role].total - sums[column_track]) * m_group.divisor();
    const auto channel_steps = static_cast<std::uint64_t>(m_first_channel + sums[channel_track]);
    return {sums[corner_track],
            sums[column_track] == 0,
            static_cast<int>(smaller<std::int64_t>(remaining, 1 << 30)),
            clipped(m_roles[row_role], sums[row_track]),
            clipped(m_roles[layer_role], sums[layer_track]),
            SourceReader::takes_channel
                ? static_cast<int>(channel_steps % static_cast<unsigned>(m_channels.divisor()))
                : 0,
            reinterpret_cast<int*>(team.scratch() + m_tables_start),
            team.scratch(),
            {}};
  }

  [[nodiscard]] KOPIX_INLINE int source_index(TileRole role, int index) const {
    return role == m_reordered ? static_cast<int>(m_order >> (4U * index) & 15U) : index;
  }

  /// Lists how far each element of a pack lies from the first group, so that picking needs no division.
  template <class Team>
  KOPIX_INLINE void tabulate_groups(const Team& team, const Tile& tile) const {
    KOPIX_NO_UNROLL
    for (int entry = team.lane(); entry < m_table_length; entry += Team::threads) {
      const auto [column, member] = m_group.divide(entry);
      KOPIX_UNROLL
      for (int source = 0; source < sources; ++source) {
        tile.tables[source * m_table_length + entry] =
            column * m_pitches[source][column_role] +
            source_index(group_role, member) * m_pitches[source][group_role];
      }
    }
  }

  [[nodiscard]] KOPIX_INLINE Run run_of(const Tile& tile, int number) const {
    const auto [layer, row] = m_rows.divide(number);
    const std::int64_t offset = tile.corner + static_cast<unsigned>(row) * m_strides[row_role] +
                                static_cast<unsigned>(layer) * m_strides[layer_role];
    const unsigned lack = -(static_cast<unsigned>(offset) + m_phase);
    const unsigned mask = (1U << m_alignment_bits) - 1;
    return {offset, row, layer, static_cast<int>(lack & mask),
            m_run_length + static_cast<int>((lack - m_run_length) & mask)};
  }

  /// Where the elements of the packs that start at `positions` lie in scratch.
  template <int Elements, int Packs>
  [[nodiscard]] KOPIX_INLINE Block<int, Elements, Packs> places_of(const Tile& tile, const Run& run,
                                                                   int source,
                                                                   const int (&positions)[Packs]) const {
    const int (&pitches)[tile_roles] = m_pitches[source];
    const int start = tile.origins[source] + source_index(row_role, run.row) * pitches[row_role] +
                      run.layer * pitches[layer_role];
    Block<int, Elements, Packs> places;
    if (m_table_length == 0) {
      KOPIX_UNROLL
      for (int i = 0; i < Packs; ++i) {
        const int first = start + positions[i] * pitches[column_role];
        KOPIX_UNROLL
        for (int j = 0; j < Elements; ++j) places[i][j] = padded<pad>(first + j * pitches[column_role]);
      }
    } else {
      KOPIX_UNROLL
      for (int i = 0; i < Packs; ++i) {
        const auto [column, member] = m_group.divide(positions[i]);
        const int* const distances = tile.tables + source * m_table_length + member;
        KOPIX_UNROLL
        for (int j = 0; j < Elements; ++j)
          places[i][j] = padded<pad>(start + column * pitches[column_role] + distances[j]);
      }
    }
    return places;
  }

  template <int Elements, int Packs>
  [[nodiscard]] KOPIX_INLINE auto results_at(const Tile& tile, const Run& run,
                                             const int (&positions)[Packs]) const {
    const auto picked = m_reader.template pick<Elements, Packs>(
        tile.lines,
        [&](int source) KOPIX_INLINE_LAMBDA { return places_of<Elements>(tile, run, source, positions); });
    const int first =
        tile.channel + run.row * m_channel_steps[row_role] + run.layer * m_channel_steps[layer_role];
    const int step = m_channel_steps[column_role];
    if (!SourceReader::takes_channel || step == 0) {
      const int channel = m_channels.divide(first).remainder;
      return m_reader.apply(picked, [&](int, int) KOPIX_INLINE_LAMBDA { return channel; });
    }
    return m_reader.apply(picked, [&](int i, int j) KOPIX_INLINE_LAMBDA {
      return m_channels.divide(first + (positions[i] + j) * step).remainder;
    });
  }

  KOPIX_INLINE void write_packs(const Tile& tile, int item) const {
    const auto [number, lane] = m_items.divide(item);
    const Run run = run_of(tile, number);
    const int limit = smaller(run.end, tile.remaining - Length + 1);
    int positions[Count] = {run.begin + lane * Length};
    if (run.row >= tile.rows || positions[0] >= limit) return;
    // Packs past the end of the run repeat the first, so that the functor sees only real pixels.
    int count = 1;
    KOPIX_UNROLL
    for (int i = 1; i < Count; ++i) {
      const int position = positions[0] + i * m_items.divisor() * Length;
      positions[i] = position < limit ? position : positions[0];
      count += position < limit ? 1 : 0;
    }
    Destination::store(m_destination, results_at<Length>(tile, run, positions), count,
                       [&](int i) KOPIX_INLINE_LAMBDA { return run.offset + positions[i]; });
  }

  /// Writes the heads or the tails of the runs, each of fewer than 2^bits elements.
  template <class Team>
  KOPIX_INLINE void write_ends(const Team& team, const Tile& tile, int runs, int bits, bool heads) const {
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < runs << bits; item += Team::threads) {
      const Run run = run_of(tile, item >> bits);
      const int tail = run.begin + (larger(tile.remaining - run.begin, 0) & -Length);
      const int position[1] = {(heads ? 0 : tail) + (item & ((1 << bits) - 1))};
      if (run.row >= tile.rows || position[0] >= smaller(heads ? run.begin : run.end, tile.remaining))
        continue;
      Destination::scatter(
          m_destination, results_at<1>(tile, run, position), [](int, int) { return true; },
          [&](int, int) KOPIX_INLINE_LAMBDA { return run.offset + position[0]; });
    }
  }

  SourceReader m_reader;
  TileLoader<pad, InFlight> m_loaders[sources];
  Operand m_destination;
  Odometer<tracks> m_odometer;
  TileAxis m_roles[tile_roles];
  std::int64_t m_strides[tile_roles] = {};
  int m_pitches[sources][tile_roles] = {};
  SmallDivisor m_items;
  SmallDivisor m_rows;
  SmallDivisor m_group;
  FastDivisor m_channels;
  int m_first_channel;
  /// The column's step is per element of a run.
  int m_channel_steps[tile_roles] = {};
  std::uint64_t m_order;
  TileRole m_reordered;
  int m_run_length;
  int m_alignment_bits;
  unsigned m_phase;
  bool m_ragged;
  int m_table_length;
  int m_tables_start;
};

/// Gives the planner its limits for the relayout kernel of one signature, and launches that kernel.
template <class Exec, class SourceReader, class Destination>
struct RelayoutLaunch {
  static constexpr RelayoutKernelTuning tuned = MapTuningFor<Exec>::relayout(
      std::max(SourceReader::widest, Destination::widest), SourceReader::source_count);

  static RelayoutTuning tuning(const Exec& exec) {
    // Scratch also holds a table for each source, and padding, which adds at most a sixteenth to the lines.
    constexpr int table_bytes = SourceReader::source_count * (max_group + tuned.pack) * int{sizeof(int)};
    const int scratch_bytes = scratch_for(exec, tuned.teams_per_multiprocessor, tuned.threads);
    return {.pack = tuned.pack,
            .alignment = tuned.alignment,
            .packs_per_item = tuned.packs_per_item,
            .tile_bytes = tuned.tile_bytes,
            .max_staged_bytes = (scratch_bytes - table_bytes) * 16 / 17,
            .unaligned_tile_bytes = tuned.unaligned_tile_bytes};
  }

  template <class Functor>
  static void run(const Exec& exec, std::string_view operation, const Walk& walk, const RelayoutPlan& plan,
                  const Functor& functor) {
    using Kernel = Relayout<SourceReader, Destination, tuned.pack, tuned.packs_per_item, tuned.in_flight>;
    const Kernel kernel(walk, plan, functor);
    launch_teams<tuned.threads, tuned.teams_per_multiprocessor>(exec, {operation, "transposing"},
                                                                plan.tiles(), kernel.scratch_bytes(), kernel);
  }
};

}  // namespace kopix::detail
