#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/merge.hpp>

#include "engine/reduce/reduce.hpp"

namespace kopix::detail {

/// The statistics of part of a frame. A position is an element's index in the frame.
using PartStatistics = BasicStatistics<std::int64_t>;

struct MergeStatistics {
  template <class Where>
  KOPIX_INLINE BasicStatistics<Where> operator()(const BasicStatistics<Where>& a,
                                                 const BasicStatistics<Where>& b) const {
    return merged(a, b);
  }
};

/// One lane's statistics, as it takes batch after batch.
template <class T>
class Moments {
  /// For types of 8 and 16 bits, the sum and the sum of squares are exact in 64-bit integers.
  static constexpr bool is_small = sizeof(T) < 4;
  using Extreme = std::conditional_t<is_small, int, T>;
  static constexpr std::int64_t nowhere = greatest<std::int64_t>;

 public:
  template <class Elements>
  KOPIX_INLINE void add(const Elements& batch, [[maybe_unused]] const Usable<T>& usable) {
    if constexpr (!is_small) {
      add_wide(batch, usable);
    } else if (batch.absent == 0) {
      add_small<false>(batch);
    } else {
      add_small<true>(batch);
    }
  }

  /// The statistics of all lanes that share a part. All lanes of the team must call it together.
  template <class Team>
  [[nodiscard]] KOPIX_INLINE PartStatistics of_all_lanes(const Team& team, const Sharing& sharing) const {
    if constexpr (is_small) {
      // Exact sums merge by additions, where means and variances would take two divisions at each step.
      static_assert(sizeof(Moments) <= sizeof(PartStatistics), "the scratch is sized for the latter");
      return merged_over(team, sharing, *this,
                         [](Moments both, const Moments& other) KOPIX_INLINE_LAMBDA {
                           both.m_count += other.m_count;
                           both.m_sum += other.m_sum;
                           both.m_squares += other.m_squares;
                           both.take_min(other.m_min, other.m_min_at);
                           both.take_max(other.m_max, other.m_max_at);
                           return both;
                         })
          .result();
    } else {
      return merged_over(team, sharing, result(), MergeStatistics{});
    }
  }

 private:
  using Sum = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;

  [[nodiscard]] KOPIX_INLINE PartStatistics result() const {
    if (m_count == 0) return {.nan_count = m_skipped};
    const auto count = static_cast<double>(m_count);
    auto sum = m_sum;
    double from_pivot = m_from_pivot;
    auto squares = static_cast<double>(m_squares);
    if constexpr (is_small) {
      // The squares are taken about an integer next to the mean. That is exact, and avoids cancellation in
      // the variance.
      const auto pivot = static_cast<std::int64_t>(static_cast<double>(sum) / count);
      const std::int64_t rest = sum - pivot * m_count;
      squares = static_cast<double>(m_squares - static_cast<std::uint64_t>(pivot * (sum + rest)));
      from_pivot = static_cast<double>(rest);
      sum += lowest_of<T> * m_count;
    }
    const auto rounded = static_cast<double>(sum);
    const double variance = (squares - from_pivot * from_pivot / count) / count;
    return {.count = m_count,
            .nan_count = m_skipped,
            .min = static_cast<double>(m_min),
            .max = static_cast<double>(m_max),
            .min_at = m_min_at,
            .max_at = m_max_at,
            .sum = rounded,
            .sum_remainder = std::is_integral_v<T> ? static_cast<double>(sum - static_cast<Sum>(rounded)) : 0,
            .mean = m_min == m_max ? static_cast<double>(m_min) : rounded / count,
            .variance = variance < 0 ? 0 : variance};
  }

  template <bool Gaps, class Elements>
  KOPIX_INLINE void add_small(const Elements& batch) {
    // With the value in the high 16 bits and the element's number in the low ones, one comparison finds both
    // an extreme and its place. A multiplication puts it there, because shifts would compete with the
    // comparisons for the same unit of a GPU.
    const auto to_high_bits = static_cast<std::uint32_t>(computed_here(1 << 16));
    std::uint32_t low = ~0U;
    std::uint32_t high = 0;
    std::uint32_t sum = 0;
    int count = 0;
    KOPIX_UNROLL_ON_DEVICE
    for (int k = 0; k < Elements::size; ++k) {
      if (Gaps && !batch.has(k)) continue;
      const auto value = static_cast<std::uint32_t>(batch[k] - lowest_of<T>);
      low = smaller(low, value * to_high_bits + k);
      high = larger(high, value * to_high_bits + (0xFFFF - k));
      sum += value;
      m_squares += std::uint64_t{value} * value;
      ++count;
    }
    if (count == 0) return;
    m_count += count;
    m_sum += sum;
    constexpr int lowest = lowest_of<T>;
    take_min(static_cast<int>(low >> 16U) + lowest, batch.in_order(static_cast<int>(low & 0xFFFF)));
    take_max(static_cast<int>(high >> 16U) + lowest, batch.in_order(static_cast<int>(~high & 0xFFFF)));
  }

  template <class Elements>
  KOPIX_INLINE void add_wide(const Elements& batch, const Usable<T>& usable) {
    T low = greatest<T>;
    T high = least<T>;
    int low_at = 0;
    int high_at = 0;
    int count = 0;
    int present = 0;
    std::uint32_t used = 0;
    // The loop runs backwards, so that the first of equal values wins.
    KOPIX_UNROLL_ON_DEVICE
    for (int k = Elements::size - 1; k >= 0; --k) {
      const T value = batch[k];
      present += batch.has(k) ? 1 : 0;
      if (!batch.has(k) || !usable(value)) continue;
      used |= 1U << k;
      ++count;
      low_at = value <= low ? k : low_at;
      low = value <= low ? value : low;
      high_at = value >= high ? k : high_at;
      high = value >= high ? value : high;
    }
    m_skipped += present - count;
    if (count == 0) return;
    // The squares are taken about one of the values. Cancellation then magnifies the variance's rounding
    // error by at most the lane's count.
    if (m_count == 0) m_pivot = static_cast<double>(low);
    m_count += count;
    KOPIX_UNROLL_ON_DEVICE
    for (int k = 0; k < Elements::size; ++k) {
      if ((used >> k & 1U) == 0) continue;
      const double from_pivot = static_cast<double>(batch[k]) - m_pivot;
      m_sum += static_cast<Sum>(batch[k]);
      m_from_pivot += from_pivot;
      m_squares = multiply_add(from_pivot, from_pivot, m_squares);
    }
    take_min(low, batch.in_order(low_at));
    take_max(high, batch.in_order(high_at));
  }

  KOPIX_INLINE void take_min(Extreme value, std::int64_t at) {
    if (value > m_min || (value == m_min && at > m_min_at)) return;
    m_min = value;
    m_min_at = at;
  }

  KOPIX_INLINE void take_max(Extreme value, std::int64_t at) {
    if (value < m_max || (value == m_max && at > m_max_at)) return;
    m_max = value;
    m_max_at = at;
  }

  std::int64_t m_count = 0;
  std::int64_t m_skipped = 0;
  Extreme m_min = greatest<T>;
  Extreme m_max = least<T>;
  std::int64_t m_min_at = nowhere;
  std::int64_t m_max_at = nowhere;
  /// Small integers are summed as their distance from the type's lowest.
  Sum m_sum = 0;
  double m_pivot = 0;
  double m_from_pivot = 0;
  std::conditional_t<is_small, std::uint64_t, double> m_squares = 0;
};

}  // namespace kopix::detail
