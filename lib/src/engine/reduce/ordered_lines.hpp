#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kopix/detail/kernel/by_position.hpp>

#include "engine/reduce/reduce_lines.hpp"
#include "engine/reduce/scratch_sort.hpp"

// Sorts whole lines stably, and keeps the place that each value came from. A team sorts a run of a line in
// its scratch, and runs are merged in pairs until each line is one.

namespace kopix::detail {

/// Lines that run along the frames. Each is gapless, and they follow each other `pitch` elements apart. Both
/// regions have the same strides.
struct OrderedLines {
  /// Of f32 or f64.
  Region values;
  /// Of i32: where in its line each value came from, with all bits inverted for a NaN.
  Region places;
  std::int64_t pitch;
};

/// Equal values have equal keys, and NaN has the greatest, as in NumPy's sort.
template <class T>
KOPIX_INLINE KeyOf<T> stable_key(T value) {
  return Kokkos::isnan(value) ? static_cast<KeyOf<T>>(~KeyOf<T>{0}) : key_of(value + T{0});
}

/// A key and its place, which breaks ties.
template <class T>
struct PlacedKey;

template <>
struct PlacedKey<float> {
  std::uint64_t bits;

  KOPIX_INLINE static PlacedKey of(std::uint32_t key, std::uint32_t place) {
    return {std::uint64_t{key} << 32U | place};
  }
  [[nodiscard]] KOPIX_INLINE std::uint32_t key() const { return static_cast<std::uint32_t>(bits >> 32U); }
  [[nodiscard]] KOPIX_INLINE int place() const { return static_cast<int>(bits); }
  [[nodiscard]] KOPIX_INLINE bool is_before(const PlacedKey& other) const { return bits < other.bits; }
};

template <>
struct PlacedKey<double> {
  std::uint64_t high;
  std::uint64_t low;

  KOPIX_INLINE static PlacedKey of(std::uint64_t key, std::uint32_t place) { return {key, place}; }
  [[nodiscard]] KOPIX_INLINE std::uint64_t key() const { return high; }
  [[nodiscard]] KOPIX_INLINE int place() const { return static_cast<int>(low); }
  [[nodiscard]] KOPIX_INLINE bool is_before(const PlacedKey& other) const {
    return high == other.high ? low < other.low : high < other.high;
  }
};

KOPIX_INLINE void swap_if(bool wanted, std::uint64_t& first, std::uint64_t& second) {
  const std::uint64_t kept = first;
  first = wanted ? second : kept;
  second = wanted ? kept : second;
}

template <class T>
KOPIX_INLINE void put_in_order(PlacedKey<T>& first, PlacedKey<T>& second) {
  const bool swaps = second.is_before(first);
  if constexpr (std::is_same_v<T, float>) {
    swap_if(swaps, first.bits, second.bits);
  } else {
    swap_if(swaps, first.high, second.high);
    swap_if(swaps, first.low, second.low);
  }
}

template <class T, class Exec>
struct SortRuns {
  static constexpr SortTuning tuning = reduce_tuning<Exec>.sort;
  using Word = PlacedKey<T>;
  using Rows = ScratchRows<Word, is_gpu<Exec>>;
  /// A longer run would make its team wait for a last level of merges that is nearly empty.
  static constexpr int longest_run =
      Rows::group_length *
      static_cast<int>(std::bit_floor(static_cast<unsigned>(tuning.most_bytes / Rows::bytes_of_row(1))));

  T* values;
  std::int32_t* places;
  std::int64_t pitch;
  int line_length;
  int run_length;
  FastDivisor runs_per_line;
  int runs;
  /// A team has 2^row_bits runs, each of `groups` groups.
  int row_bits;
  FastDivisor groups;

  struct Run {
    /// Of its line.
    std::int64_t offset;
    int first;
    int count;
  };

  [[nodiscard]] KOPIX_INLINE Run run_at(int number) const {
    const auto [line, within] = runs_per_line.divide(smaller(number, runs - 1));
    const int first = within * run_length;
    return {line * pitch, first, number < runs ? smaller(run_length, line_length - first) : 0};
  }

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const Rows rows(team.scratch(), row_bits, groups.divisor());
    const int first_run = team.number() << row_bits;
    const int items = groups.divisor() << row_bits;
    // The groups of a run take its values in turn, so that their loads and stores are neighbours.
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < items; item += Team::threads) {
      const auto [row, group] = groups.divide(item);
      const Run run = run_at(first_run + row);
      const T* const own = values + run.offset + run.first;
      T loaded[Rows::group_length];
      KOPIX_UNROLL
      for (int i = 0; i < Rows::group_length; ++i) {
        const int index = group + i * groups.divisor();
        loaded[i] = index < run.count ? own[index] : static_cast<T>(not_a_number);
      }
      typename Rows::Group words;
      KOPIX_UNROLL
      for (int i = 0; i < Rows::group_length; ++i)
        words[i] = Word::of(stable_key(loaded[i]), run.first + group + i * groups.divisor());
      rows.sort_and_store(row, group, words);
    }
    rows.merge(team);
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < items; item += Team::threads) {
      const auto [row, group] = groups.divide(item);
      const Run run = run_at(first_run + row);
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Rows::group_length; ++i) {
        const int rank = group + i * groups.divisor();
        if (rank >= run.count) continue;
        const Word word = rows.row(row)[Rows::place_of(rank)];
        const T value = value_of<T>(word.key());
        values[run.offset + run.first + rank] = value;
        places[run.offset + run.first + rank] = Kokkos::isnan(value) ? ~word.place() : word.place();
      }
    }
  }
};

/// Each value finds its rank in a pair of runs by a search of the other run.
template <class T>
struct MergeRuns {
  Indexed<const T> values;
  Indexed<const std::int32_t> places;
  Indexed<T> merged_values;
  Indexed<std::int32_t> merged_places;
  std::int64_t line_length;
  std::int64_t run_length;

  KOPIX_INLINE void operator()(const Indices& at) const {
    const std::int64_t run = at[frame_axis] / run_length;
    const std::int64_t other = smaller((run ^ 1) * run_length, line_length);
    const T value = values[at];
    const KeyOf<T> key = stable_key(value);
    Indices probe{0, at[row_axis], at[col_axis], at[channel_axis]};
    std::int64_t low = other;
    for (std::int64_t high = smaller(other + run_length, line_length); low < high;) {
      probe[frame_axis] = (low + high) / 2;
      const KeyOf<T> found = stable_key(values[probe]);
      // Of equal values, those of the earlier run go first.
      if (run % 2 == 0 ? found < key : found <= key) {
        low = probe[frame_axis] + 1;
      } else {
        high = probe[frame_axis];
      }
    }
    probe[frame_axis] = at[frame_axis] - run % 2 * run_length + low - other;
    merged_values[probe] = value;
    merged_places[probe] = places[at];
  }
};

/// Whether order_lines needs the places of its `spare`.
template <class Exec>
bool merges_runs(ElementType type, std::int64_t line_length) {
  return line_length > (type == ElementType::f32 ? SortRuns<float, Exec>::longest_run
                                                 : SortRuns<double, Exec>::longest_run);
}

/// Sorts each of `lines`, which may change places with `spare`. There are at most max_work_items runs.
template <class T, class Exec>
void order_lines(const Exec& exec, std::string_view operation, OrderedLines& lines, OrderedLines& spare) {
  using Kernel = SortRuns<T, Exec>;
  constexpr SortTuning tuning = Kernel::tuning;
  const std::int64_t length = lines.values.extents[frame_axis];
  const std::int64_t runs_per_line = divide_up(length, Kernel::longest_run);
  const std::int64_t run_length = divide_up(length, runs_per_line);
  const std::int64_t runs = lines.values.shape().elements() / length * runs_per_line;
  const auto groups = static_cast<int>(divide_up(run_length, Kernel::Rows::group_length));
  const int row_bytes = Kernel::Rows::bytes_of_row(groups);
  const int rows = lanes_up_to(tuning.most_bytes / row_bytes, tuning.most_rows);
  launch_teams<tuning.threads, teams_that_fit(tuning.teams_per_processor, tuning.threads, tuning.most_bytes)>(
      exec, {operation, "sorted"}, divide_up(runs, rows), rows * row_bytes,
      Kernel{reinterpret_cast<T*>(lines.values.data), reinterpret_cast<std::int32_t*>(lines.places.data),
             lines.pitch, static_cast<int>(length), static_cast<int>(run_length), FastDivisor(runs_per_line),
             static_cast<int>(runs), std::countr_zero(static_cast<unsigned>(rows)), FastDivisor(groups)});
  for (std::int64_t merged = run_length; merged < length; merged *= 2) {
    for_each_position(
        exec, operation, lines.values, {},
        MergeRuns<T>{Indexed<const T>(lines.values), Indexed<const std::int32_t>(lines.places),
                     Indexed<T>(spare.values), Indexed<std::int32_t>(spare.places), length, merged});
    std::swap(lines, spare);
  }
}

}  // namespace kopix::detail
