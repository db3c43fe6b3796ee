#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/kernel/pack.hpp>
#include <kopix/detail/special_values.hpp>

#include "backend/reduce_instructions.hpp"

// Finds values by their rank: with sorting networks if they fit in registers, or else in several passes.

namespace kopix::detail {

template <class T>
using KeyOf =
    std::conditional_t<sizeof(T) == 1, std::uint8_t,
                       std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                          std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
inline constexpr KeyOf<T> sign_bit = std::is_signed_v<T> ? KeyOf<T>{1} << (8 * sizeof(T) - 1) : 0;

/// Maps a value to an unsigned integer, so that the integers have the same order as the values.
template <class T>
KOPIX_INLINE KeyOf<T> key_of(T value) {
  const auto bits = same_bits<KeyOf<T>>(value);
  const bool backwards = std::is_floating_point_v<T> && (bits & sign_bit<T>) != 0;
  return static_cast<KeyOf<T>>(backwards ? ~bits : bits ^ sign_bit<T>);
}

template <class T>
KOPIX_INLINE T value_of(KeyOf<T> key) {
  const bool backwards = std::is_floating_point_v<T> && (key & sign_bit<T>) == 0;
  return same_bits<T>(static_cast<KeyOf<T>>(backwards ? ~key : key ^ sign_bit<T>));
}

/// Swaps the two if the first is larger. Neither may be NaN.
template <class T>
KOPIX_INLINE void put_in_order(T& first, T& second) {
  const T a = first;
  const T b = second;
  if constexpr (compiling_for_device && std::is_same_v<T, float>) {
    first = fminf(a, b);
    second = fmaxf(a, b);
  } else {
    first = smaller(a, b);
    second = larger(b, a);
  }
}

/// Two values of up to 16 bits in one register, so that one instruction compares two pairs.
template <bool Signed>
struct HalfWords {
  std::uint32_t bits;

  HalfWords() = default;
  KOPIX_INLINE HalfWords(int low, int high)
      : bits((low & 0xFFFF) | static_cast<std::uint32_t>(high) << 16U) {}
};

template <bool Signed>
KOPIX_INLINE void put_in_order(HalfWords<Signed>& first, HalfWords<Signed>& second) {
  order_halves<Signed>(first.bits, second.bits);
}

/// Batcher's odd-even merge sort. A count that is no power of two is treated as if padded with infinities.
/// The compiler drops the comparisons whose results are unused, so a caller that reads one rank gets a
/// selection network.
template <int Count>
class Network {
 public:
  template <class T>
  KOPIX_INLINE static void sort(T (&values)[Count]) {
    sort_part<0, padded>(values);
  }

 private:
  static constexpr int padded = std::bit_ceil(unsigned{Count});

  template <int First, int Size, class T>
  KOPIX_INLINE static void sort_part([[maybe_unused]] T (&values)[Count]) {
    if constexpr (Size > 1 && First + 1 < Count) {
      sort_part<First, Size / 2>(values);
      sort_part<First + Size / 2, Size / 2>(values);
      if constexpr (First + Size / 2 < Count) merge<First, Size, 1>(values);
    }
  }

  /// Merges the two sorted halves of every Step-th value.
  template <int First, int Size, int Step, class T>
  KOPIX_INLINE static void merge([[maybe_unused]] T (&values)[Count]) {
    if constexpr (2 * Step < Size) {
      merge<First, Size, 2 * Step>(values);
      merge<First + Step, Size, 2 * Step>(values);
      constexpr int end = (First + Size < Count ? First + Size : Count) - Step;
      KOPIX_UNROLL
      for (int i = First + Step; i < end; i += 2 * Step) put_in_order(values[i], values[i + Step]);
    } else if constexpr (First + Step < Count) {
      put_in_order(values[First], values[First + Step]);
    }
  }
};

/// Whether the value at (i, j) of a square whose rows and columns are sorted can lie within `reach` ranks of
/// the median. It is known to be above all values in one corner of the square, and below all in the other.
KOPIX_INLINE constexpr bool can_be_near_median(int size, int reach, int i, int j) {
  const int most = (size * size + 1) / 2 + reach;
  return (i + 1) * (j + 1) <= most && (size - i) * (size - j) <= most;
}

/// The 2 * Reach + 1 middle values of a square whose rows are sorted. Once its columns are sorted too, they
/// lie near the anti-diagonal, and only the candidates there are sorted.
template <int Reach, int Size, class T>
KOPIX_INLINE Pack<T, 2 * Reach + 1> middle_of_sorted_rows(const T (*rows)[Size]) {
  constexpr int candidate_count = [] {
    int count = 0;
    for (int k = 0; k < Size * Size; ++k)
      count += can_be_near_median(Size, Reach, k / Size, k % Size) ? 1 : 0;
    return count;
  }();
  T candidates[candidate_count];
  int found = 0;
  KOPIX_UNROLL
  for (int j = 0; j < Size; ++j) {
    T column[Size];
    KOPIX_UNROLL
    for (int i = 0; i < Size; ++i) column[i] = rows[i][j];
    Network<Size>::sort(column);
    KOPIX_UNROLL
    for (int i = 0; i < Size; ++i) {
      if (can_be_near_median(Size, Reach, i, j)) candidates[found++] = column[i];
    }
  }
  Network<candidate_count>::sort(candidates);
  Pack<T, 2 * Reach + 1> middle;
  KOPIX_UNROLL
  for (int i = 0; i <= 2 * Reach; ++i) middle[i] = candidates[candidate_count / 2 - Reach + i];
  return middle;
}

template <int Size, class T>
KOPIX_INLINE T median_of_sorted_rows(const T (*rows)[Size]) {
  return middle_of_sorted_rows<0, Size>(rows)[0];
}

KOPIX_INLINE double midway(double lower, double upper) {
  return lower == upper ? lower : lower / 2 + upper / 2;
}

/// The values from `low` to `high`, inclusive. No interval holds NaN.
struct Interval {
  double low = -infinity;
  double high = infinity;

  [[nodiscard]] KOPIX_INLINE bool holds(double value) const { return value >= low && value <= high; }
};

// A Line is a set of values that can be read several times. `fold(state, add, merge)` passes each value to
// `add` once. If several threads share the line, it combines their states with `merge`. `any(condition)` says
// whether the condition holds in any thread that must keep in step with this one, so that all of them make
// the same number of passes.

/// The count, sum and range of some values.
struct Census {
  std::int64_t count = 0;
  double sum = 0;
  Interval range{infinity, -infinity};
};

template <class Line>
KOPIX_INLINE Census census_of(const Line& line, const Interval& kept) {
  return line.fold(
      Census{},
      [&](Census& census, double value) KOPIX_INLINE_LAMBDA {
        if (!kept.holds(value)) return;
        census = {census.count + 1,
                  census.sum + value,
                  {smaller(census.range.low, value), larger(census.range.high, value)}};
      },
      [](const Census& a, const Census& b) KOPIX_INLINE_LAMBDA {
        return Census{a.count + b.count,
                      a.sum + b.sum,
                      {smaller(a.range.low, b.range.low), larger(a.range.high, b.range.high)}};
      });
}

/// The median of the values that `census` counted, or NaN if there are none. It bisects their range: each
/// pass counts the values up to a pivot, keeps the half that holds the median, and shrinks that half to the
/// values in it. That takes about log2(count) passes, and never more than 65.
template <class Line>
KOPIX_INLINE double median_of(const Line& line, const Census& census) {
  struct Split {
    std::int64_t up_to = 0;
    double below = -infinity;
    double above = infinity;
  };
  const std::int64_t lower_rank = (census.count - 1) / 2;
  const std::int64_t upper_rank = census.count / 2;
  Interval left = census.range;
  bool open = left.low < left.high;
  KOPIX_NO_UNROLL
  while (line.any(open)) {
    // The pivot must compare less than `high`. If that is +0, the key of -0 is lower but its value is equal,
    // so the bound is taken from -0.
    const std::uint64_t low = key_of(left.low);
    const auto pivot = value_of<double>(low + (key_of(left.high == 0 ? -0.0 : left.high) - low) / 2);
    const Split split = line.fold(
        Split{},
        [&](Split& found, double value) KOPIX_INLINE_LAMBDA {
          if (value <= pivot && value >= census.range.low) {
            ++found.up_to;
            found.below = larger(found.below, value);
          }
          if (value > pivot) found.above = smaller(found.above, value);
        },
        [](const Split& a, const Split& b) KOPIX_INLINE_LAMBDA {
          return Split{a.up_to + b.up_to, larger(a.below, b.below), smaller(a.above, b.above)};
        });
    if (!open) continue;
    if (split.up_to > upper_rank) {
      left.high = split.below;
    } else if (split.up_to <= lower_rank) {
      left.low = split.above;
    } else {
      // The pivot fell between the middle two.
      left.low = left.high = midway(split.below, split.above);
    }
    open = left.low < left.high;
  }
  return census.count == 0 ? not_a_number : left.low;
}

/// A Line of the distances from `centre` of another line's values in `range`.
template <class Line>
struct DistanceLine {
  const Line& line;
  Interval range;
  double centre;

  template <class State, class Add, class Merge>
  KOPIX_INLINE State fold(State state, const Add& add, const Merge& merge) const {
    return line.fold(
        state,
        [&](State& so_far, double value) KOPIX_INLINE_LAMBDA {
          if (range.holds(value)) add(so_far, Kokkos::fabs(value - centre));
        },
        merge);
  }
  [[nodiscard]] KOPIX_INLINE bool any(bool condition) const { return line.any(condition); }
};

/// The median distance from `centre` of the values that `census` counted, which must be finite.
template <class Line>
KOPIX_INLINE double median_distance_of(const Line& line, const Census& census, double centre) {
  const DistanceLine<Line> distances{line, census.range, centre};
  return median_of(distances, census_of(distances, Interval{}));
}

/// A Line that one thread reads alone. Its values are those that `visit(add)` passes to `add`.
template <class Visit>
struct OwnLine {
  Visit visit;

  template <class State, class Add, class Merge>
  KOPIX_INLINE State fold(State state, const Add& add, const Merge& /*merge*/) const {
    visit([&](double value) KOPIX_INLINE_LAMBDA { add(state, value); });
    return state;
  }
  [[nodiscard]] KOPIX_INLINE bool any(bool condition) const { return condition; }
};

/// A Line in registers, in rising order, without NaN.
template <class T, int Count>
struct SortedLine {
  const T (&values)[Count];

  template <class State, class Add, class Merge>
  KOPIX_INLINE State fold(State state, const Add& add, const Merge& /*merge*/) const {
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) add(state, static_cast<double>(values[i]));
    return state;
  }
  [[nodiscard]] KOPIX_INLINE bool any(bool condition) const { return condition; }
};

template <class T, int Count>
KOPIX_INLINE double median_of(const SortedLine<T, Count>& line, const Census& census) {
  const auto count = static_cast<int>(census.count);
  const auto lowest = static_cast<T>(census.range.low);
  int upper_rank = count / 2;
  KOPIX_UNROLL_ON_DEVICE
  for (int i = 0; i < Count; ++i) upper_rank += line.values[i] < lowest ? 1 : 0;
  // A run-time index would move the array from registers to local memory, so a loop selects instead.
  T lower = line.values[0];
  T upper = lower;
  KOPIX_UNROLL_ON_DEVICE
  for (int i = 1; i < Count; ++i) {
    lower = i == upper_rank ? line.values[i - 1] : lower;
    upper = i == upper_rank ? line.values[i] : upper;
  }
  return count == 0 ? not_a_number : midway(count % 2 == 0 ? lower : upper, upper);
}

/// In sorted order, the n values nearest to the centre are consecutive. So the n-th smallest distance is the
/// minimum, over all runs of n values, of the distance to the further end of the run.
template <class T, int Count>
KOPIX_INLINE double median_distance_of(const SortedLine<T, Count>& line, const Census& census,
                                       double centre) {
  const int lower_rank = larger(static_cast<int>(census.count) - 1, 0) / 2;
  const auto lowest = static_cast<T>(census.range.low);
  const auto highest = static_cast<T>(census.range.high);
  constexpr auto beyond = static_cast<T>(infinity);
  // ends[i] becomes values[i + lower_rank], by one shift for each bit of the rank. A run-time index would
  // move the array from registers to local memory.
  T ends[Count + 1];
  KOPIX_UNROLL_ON_DEVICE
  for (int i = 0; i <= Count; ++i) ends[i] = i < Count && line.values[i] <= highest ? line.values[i] : beyond;
  KOPIX_UNROLL_ON_DEVICE
  for (int bit = 1; bit < Count / 2; bit *= 2) {
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i)
      ends[i] = (lower_rank & bit) != 0 ? ends[smaller(i + bit, Count)] : ends[i];
  }
  double lower = infinity;
  double upper = infinity;
  KOPIX_UNROLL_ON_DEVICE
  for (int i = 0; i < Count; ++i) {
    const double below = line.values[i] >= lowest ? centre - line.values[i] : infinity;
    lower = smaller(lower, larger(below, ends[i] - centre));
    upper = smaller(upper, larger(below, ends[i + 1] - centre));
  }
  return midway(lower, census.count % 2 == 0 ? upper : lower);
}

/// The median of the values that `visit(add)` passes to `add`. It is NaN if there are none, but also midway
/// between opposite infinities; `count` tells the two cases apart.
template <class Visit>
KOPIX_INLINE double median_of_visited(const Visit& visit, std::int64_t* count = nullptr) {
  const OwnLine<const Visit&> line{visit};
  const Census census = census_of(line, Interval{});
  if (count != nullptr) *count = census.count;
  return median_of(line, census);
}

}  // namespace kopix::detail
