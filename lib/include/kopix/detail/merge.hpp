#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <kopix/options/reduce.hpp>

namespace kopix::detail {

KOKKOS_INLINE_FUNCTION bool precedes(std::int64_t one, std::int64_t other) {
  return one < other;
}

KOKKOS_INLINE_FUNCTION bool precedes(const Position& one, const Position& other) {
  if (one.frame != other.frame) return one.frame < other.frame;
  if (one.row != other.row) return one.row < other.row;
  return one.col != other.col ? one.col < other.col : one.channel < other.channel;
}

KOKKOS_INLINE_FUNCTION Position moved(const Position& at, const Position& by) {
  return {at.frame + by.frame, at.row + by.row, at.col + by.col, at.channel + by.channel};
}

/// Knuth's two-sum: what a + b loses to rounding.
KOKKOS_INLINE_FUNCTION double lost_in_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return Kokkos::isfinite(sum) ? (a - (sum - from_b)) + (b - from_b) : 0;
}

template <class Where>
KOKKOS_INLINE_FUNCTION BasicStatistics<Where> merged(const BasicStatistics<Where>& a,
                                                     const BasicStatistics<Where>& b) {
  BasicStatistics<Where> both = a.count == 0 ? b : a;
  both.nan_count = a.nan_count + b.nan_count;
  if (a.count == 0 || b.count == 0) return both;
  both.count = a.count + b.count;
  if (b.min < a.min || (b.min == a.min && precedes(b.min_at, a.min_at))) {
    both.min = b.min;
    both.min_at = b.min_at;
  }
  if (b.max > a.max || (b.max == a.max && precedes(b.max_at, a.max_at))) {
    both.max = b.max;
    both.max_at = b.max_at;
  }
  const double rounded = a.sum + b.sum;
  const double lost = lost_in_sum(a.sum, b.sum) + a.sum_remainder + b.sum_remainder;
  both.sum = rounded + lost;
  both.sum_remainder = lost_in_sum(rounded, lost);
  both.mean = both.min == both.max ? both.min : both.sum / static_cast<double>(both.count);
  // Chan's formula, in which no term cancels another.
  const double each = 1 / static_cast<double>(both.count);
  const double share_of_a = each * static_cast<double>(a.count);
  const double share_of_b = each * static_cast<double>(b.count);
  const double apart = b.mean - a.mean;
  both.variance = share_of_a * a.variance + share_of_b * b.variance + share_of_a * share_of_b * apart * apart;
  return both;
}

}  // namespace kopix::detail
