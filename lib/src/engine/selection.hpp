#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/instructions.hpp>
#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/kernel/pack.hpp>
#include <kopix/detail/special_values.hpp>

#include "engine/sort_key.hpp"

// Finds values by their rank: with sorting networks if they fit in registers, or else in several passes.

namespace kopix::detail {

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

/// The value of a rank in two sorted runs, where the rank is at least Short and less than Long. Each way to
/// take rank + 1 values from their starts has a largest value, and it is the least of those.
template <class T, int Long, int Short>
KOPIX_INLINE T of_rank(const T (&longer)[Long], const T (&shorter)[Short], int rank) {
  T least = longer[rank];
  KOPIX_UNROLL
  for (int k = 0; k < Short; ++k) {
    T other = shorter[k];
    T largest = longer[rank - 1 - k];
    put_in_order(other, largest);
    put_in_order(least, largest);
  }
  return least;
}

/// Batcher's odd-even merge of two sorted runs of any lengths.
template <class T, int First, int Second>
KOPIX_INLINE void merge_runs(const T (&first)[First], const T (&second)[Second],
                             T (&merged)[First + Second]) {
  if constexpr (First == 1 || Second == 1) {
    KOPIX_UNROLL
    for (int i = 0; i < First + Second; ++i)
      merged[i] = i < First ? first[smaller(i, First - 1)] : second[larger(i - First, 0)];
    KOPIX_UNROLL
    for (int i = 1; i < First + Second; ++i) {
      const int place = First == 1 ? i : First + Second - i;
      put_in_order(merged[place - 1], merged[place]);
    }
  } else {
    const auto merge_every_other = [&](auto start) KOPIX_INLINE_LAMBDA {
      constexpr int from = decltype(start)::value;
      T of_first[(First + 1 - from) / 2];
      T of_second[(Second + 1 - from) / 2];
      KOPIX_UNROLL
      for (int i = from; i < First; i += 2) of_first[i / 2] = first[i];
      KOPIX_UNROLL
      for (int i = from; i < Second; i += 2) of_second[i / 2] = second[i];
      constexpr int count = (First + 1 - from) / 2 + (Second + 1 - from) / 2;
      T both[count];
      merge_runs(of_first, of_second, both);
      KOPIX_UNROLL
      for (int i = 0; i < count; ++i) merged[smaller(2 * i + from, First + Second - 1)] = both[i];
    };
    merge_every_other(std::integral_constant<int, 0>{});
    merge_every_other(std::integral_constant<int, 1>{});
    KOPIX_UNROLL
    for (int i = 1; i + 1 < First + Second - (First % 2 & Second % 2); i += 2)
      put_in_order(merged[i], merged[i + 1]);
  }
}

KOPIX_INLINE double midway(double lower, double upper) {
  return lower == upper ? lower : lower / 2 + upper / 2;
}

/// Two ranks, which are equal or neighbours.
struct RankPair {
  std::int64_t lower;
  std::int64_t upper;
};

/// Midway between the values of ranks_of(count), among those that `visit(add)` passes to `add`, without NaN.
/// It is NaN if there are none, but also midway between opposite infinities; `count` tells the two cases
/// apart.
///
/// It stores no value, and bisects their range: each pass counts the values up to a pivot, keeps the half
/// that holds the ranks, and shrinks that half to the values in it. That takes about log2(count) passes, and
/// never more than 65.
template <class Visit, class RanksOf>
KOPIX_INLINE double select_from_visited(const Visit& visit, const RanksOf& ranks_of, std::int64_t& count) {
  double low = infinity;
  double high = -infinity;
  count = 0;
  visit([&](double value) KOPIX_INLINE_LAMBDA {
    if (Kokkos::isnan(value)) return;
    ++count;
    low = smaller(low, value);
    high = larger(high, value);
  });
  const RankPair ranks = ranks_of(count);
  KOPIX_NO_UNROLL
  while (low < high) {
    // The pivot must compare less than `high`. If that is +0, the key of -0 is lower but its value is equal,
    // so the bound is taken from -0.
    const auto pivot = value_of<double>(key_of(low) + (key_of(high == 0 ? -0.0 : high) - key_of(low)) / 2);
    std::int64_t up_to = 0;
    double below = -infinity;
    double above = infinity;
    visit([&](double value) KOPIX_INLINE_LAMBDA {
      if (value <= pivot) {
        ++up_to;
        below = larger(below, value);
      }
      if (value > pivot) above = smaller(above, value);
    });
    if (up_to > ranks.upper) {
      high = below;
    } else if (up_to <= ranks.lower) {
      low = above;
    } else {
      // The pivot fell between the two.
      return midway(below, above);
    }
  }
  return count == 0 ? not_a_number : low;
}

template <class Visit>
KOPIX_INLINE double median_of_visited(const Visit& visit, std::int64_t& count) {
  return select_from_visited(
      visit, [](std::int64_t all) KOPIX_INLINE_LAMBDA { return RankPair{(all - 1) / 2, all / 2}; }, count);
}

}  // namespace kopix::detail
