#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "engine/reduce/keys.hpp"
#include "engine/reduce/reduce_lines.hpp"
#include "engine/reduce/scratch_sort.hpp"

// Ranks lines that fit a team's scratch. The team reads them once and sorts them, and each question about a
// line is then a binary search.

namespace kopix::detail {

/// A ranked line whose keys lie sorted in scratch. All lanes that share it do the same searches.
template <class Key, class Rows, int KeysPerWord, class Team>
class ScratchLine {
 public:
  /// Some values of neighbouring ranks.
  struct Subset {
    int first;
    int count;
  };

  KOPIX_INLINE ScratchLine(const Team& team, const Sharing& sharing, int sharer, const KeyCode<Key>& code,
                           const Key* keys, int length)
      : m_team(team), m_sharing(sharing), m_sharer(sharer), m_code(code), m_keys(keys), m_length(length) {}

  [[nodiscard]] KOPIX_INLINE double median() const { return median_of(numbers(false)); }
  [[nodiscard]] KOPIX_INLINE Subset finite() const { return numbers(true); }

  [[nodiscard]] KOPIX_INLINE double median_of(const Subset& subset) const {
    if (subset.count == 0) return not_a_number;
    return midway(value(subset.first + (subset.count - 1) / 2), value(subset.first + subset.count / 2));
  }

  /// The values nearest to the centre have neighbouring ranks. A search finds where the nearer half starts.
  [[nodiscard]] KOPIX_INLINE double median_distance_of(const Subset& subset, double centre) const {
    if (subset.count == 0) return not_a_number;
    const int half = (subset.count + 1) / 2;
    const int last_start = subset.first + subset.count - half;
    const int start = first_not(subset.first, last_start, [&](int rank) KOPIX_INLINE_LAMBDA {
      return centre - value(rank) > value(rank + half) - centre;
    });
    const double lower = larger(centre - value(start), value(start + half - 1) - centre);
    if (subset.count % 2 == 1) return Kokkos::fabs(lower);
    const double before = start > subset.first ? centre - value(start - 1) : infinity;
    const double after = start < last_start ? value(start + half) - centre : infinity;
    return midway(lower, smaller(before, after));
  }

  [[nodiscard]] KOPIX_INLINE Subset within(const Subset& subset, double centre, double reach) const {
    return trimmed(
        subset, [&](int rank) KOPIX_INLINE_LAMBDA { return centre - value(rank) > reach; },
        [&](int rank) KOPIX_INLINE_LAMBDA { return value(rank) - centre > reach; });
  }

  template <class State, class Add, class Merge>
  KOPIX_INLINE State fold(const Subset& subset, State state, const Add& add, const Merge& merge) const {
    for (int index = m_sharer; index < subset.count; index += m_sharing.count)
      add(state, value(subset.first + index));
    return merged_over(m_team, m_sharing, state, merge);
  }

  [[nodiscard]] KOPIX_INLINE bool any(bool condition) const {
    return m_sharing.count == 1 ? condition : any_in_team(condition);
  }

 private:
  [[nodiscard]] KOPIX_INLINE Key key(int rank) const { return m_keys[Rows::place_of(rank) * KeysPerWord]; }
  [[nodiscard]] KOPIX_INLINE double value(int rank) const { return m_code.value(key(rank)); }

  [[nodiscard]] KOPIX_INLINE Subset numbers(bool finite_only) const {
    if (!m_code.is_real()) return {0, m_length};
    return trimmed(
        {0, m_length},
        [&](int rank) KOPIX_INLINE_LAMBDA { return key(rank) < m_code.least_key(finite_only); },
        [&](int rank) KOPIX_INLINE_LAMBDA { return key(rank) > m_code.greatest_key(finite_only); });
  }

  /// The first rank for which a condition fails, or `end`. It must also fail for all later ranks.
  template <class Condition>
  KOPIX_INLINE static int first_not(int first, int end, const Condition& holds) {
    KOPIX_NO_UNROLL
    while (first < end) {
      const int middle = (first + end) >> 1;
      const bool held = holds(middle);
      first = held ? middle + 1 : first;
      end = held ? end : middle;
    }
    return first;
  }

  /// Most lines lose nothing, so a look at each end comes before its search.
  template <class TooLow, class TooHigh>
  KOPIX_INLINE static Subset trimmed(const Subset& subset, const TooLow& too_low, const TooHigh& too_high) {
    int first = subset.first;
    int end = first + subset.count;
    if (first < end && too_low(first)) first = first_not(first + 1, end, too_low);
    if (first < end && too_high(end - 1))
      end = first_not(first, end - 1, [&](int rank) KOPIX_INLINE_LAMBDA { return !too_high(rank); });
    return {first, end - first};
  }

  const Team& m_team;
  Sharing m_sharing;
  int m_sharer;
  const KeyCode<Key>& m_code;
  const Key* m_keys;
  int m_length;
};

template <class Key, class Exec, class Reduction>
struct SortingKernel {
  static constexpr SortTuning tuning = reduce_tuning<Exec>.sort;
  static constexpr int threads = tuning.threads;
  static constexpr int keys_per_word = sizeof(Key) == 2 && is_gpu<Exec> ? 2 : 1;
  using Word = std::conditional_t<keys_per_word == 2, KeyPair, Key>;
  using Rows = ScratchRows<Word, is_gpu<Exec>>;
  using Types = std::conditional_t<
      sizeof(Key) == 2, TypeList<std::uint16_t, std::uint8_t, std::int16_t>,
      std::conditional_t<sizeof(Key) == 4, TypeList<float, std::uint32_t, std::int32_t>, TypeList<double>>>;
  /// The scratch starts with room for merging two doubles from each lane.
  static constexpr int merging_bytes = threads * 2 * sizeof(double);

  Lines lines;
  KeyCode<Key> code;
  Reduction reduce;
  /// A team has 2^row_bits rows, each of `groups` groups.
  int row_bits;
  FastDivisor groups;
  /// Whether neighbouring lanes load from one line, and not from neighbouring lines.
  bool along;
  Sharing sharing;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    const Rows rows(team.scratch() + merging_bytes, row_bits, groups.divisor());
    const int line_count = keys_per_word << row_bits;
    const int first_line = team.number() * line_count;
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < groups.divisor() << row_bits; item += threads) {
      const Division in_rows = groups.divide(item);
      const int row = along ? in_rows.quotient : item & ((1 << row_bits) - 1);
      const int group = along ? in_rows.remainder : item >> row_bits;
      typename Rows::Group words;
      load_group(first_line + row, group, words);
      rows.sort_and_store(row, group, words);
    }
    rows.merge(team);

    const int sharer = team.lane() & (sharing.count - 1);
    KOPIX_NO_UNROLL
    for (int number = team.lane() / sharing.count; number < line_count; number += threads / sharing.count) {
      // Neighbouring lanes take the lines of one row, so that one read of the scratch serves both.
      const int row = number / keys_per_word;
      const int half = number % keys_per_word;
      const int line = first_line + row + (half << row_bits);
      // Spare lanes must reach the barriers, so they take an empty line.
      const bool spare = line >= lines.count;
      const Key* const keys = reinterpret_cast<const Key*>(rows.row(row)) + half;
      const double result = reduce(ScratchLine<Key, Rows, keys_per_word, Team>(
          team, sharing, sharer, code, keys, spare ? 0 : static_cast<int>(lines.axis.length)));
      if (!spare && sharer == 0) lines.store(line, result);
    }
  }

  /// The groups of a line take its values in turn, so that their loads are neighbours.
  KOPIX_INLINE void load_group(int line, int group, typename Rows::Group& words) const {
    const int count = groups.divide(static_cast<int>(lines.axis.length) - group - 1).quotient + 1;
    std::int64_t starts[keys_per_word];
    KOPIX_UNROLL
    for (int j = 0; j < keys_per_word; ++j)
      starts[j] =
          lines.start_of(smaller(line + (j << row_bits), lines.count - 1)) + group * lines.axis.stride;
    std::conditional_t<keys_per_word == 2, std::uint32_t, Key> keys[keys_per_word][Rows::group_length];
    load_keys(Types{}, lines.source, starts, groups.divisor() * lines.axis.stride, count, keys);
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Rows::group_length; ++i) {
      if constexpr (keys_per_word == 2) {
        words[i] = {keys[1][i] * 0x1'0000U + keys[0][i]};
      } else {
        words[i] = keys[0][i];
      }
    }
  }
};

template <class Key, class Exec, class Reduction>
bool rank_by_sorting_keys(const Exec& exec, std::string_view operation, const Walk& walk,
                          const LineAxis& axis, const Reduction& reduce) {
  using Kernel = SortingKernel<Key, Exec, Reduction>;
  constexpr SortTuning tuning = Kernel::tuning;
  if (axis.length == 0 || axis.length > tuning.most_bytes) return false;
  const auto groups = static_cast<int>(divide_up(axis.length, Kernel::Rows::group_length));
  const int row_bytes = Kernel::Rows::bytes_of_row(groups);
  if (row_bytes > tuning.most_bytes) return false;
  // Only the length and the type decide how lanes share a line, since that sets the order of its sums.
  const int rows = lanes_up_to(tuning.most_bytes / row_bytes, tuning.most_rows);
  const int lines_per_team = rows * Kernel::keys_per_word;
  for_each_part_of_lines(walk, axis, [&](const Walk& part, const Lines& lines) {
    launch_teams<tuning.threads, teams_that_fit(tuning.teams_per_processor, tuning.threads,
                                                Kernel::merging_bytes + tuning.most_bytes)>(
        exec, {operation, "sorted"}, divide_up(lines.count, lines_per_team),
        Kernel::merging_bytes + rows * row_bytes,
        Kernel{.lines = lines,
               .code = KeyCode<Key>(lines.source.type),
               .reduce = reduce,
               .row_bits = std::countr_zero(static_cast<unsigned>(rows)),
               .groups = FastDivisor(groups),
               .along = runs_along_memory(part, axis),
               .sharing = {std::max(tuning.threads / lines_per_team, 1), 1}});
  });
  return true;
}

/// Stores reduce(line) for each line of a walk, where `line` is a ranked line. Returns false, and does
/// nothing, if the lines are empty or do not fit the scratch.
template <class Exec, class Reduction>
bool rank_by_sorting(const Exec& exec, std::string_view operation, const Walk& walk, const LineAxis& axis,
                     const Reduction& reduce) {
  const std::int64_t bytes = size_of(walk.sources()[0].type);
  if (bytes <= 2) return rank_by_sorting_keys<std::uint16_t>(exec, operation, walk, axis, reduce);
  if (bytes == 4) return rank_by_sorting_keys<std::uint32_t>(exec, operation, walk, axis, reduce);
  return rank_by_sorting_keys<std::uint64_t>(exec, operation, walk, axis, reduce);
}

}  // namespace kopix::detail
