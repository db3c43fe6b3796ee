#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/engine/pack.hpp>
#include <kopix/planner/filter_spec.hpp>

// The arithmetic of every linear filter.

namespace kopix::detail {

/// A tap or a border value in the accumulator's type; u32 takes whole numbers modulo 2^32.
template <class Sum>
Sum to_accumulator(double value) {
  return static_cast<Sum>(
      static_cast<std::conditional_t<std::is_integral_v<Sum>, std::int64_t, double>>(value));
}

/// sums[i] = taps[0] * line[i] + taps[1] * line[i + 1] + ..., for Width lines side by side.
///
/// Each call of `next` gives the following Group vectors of the line. They pass through a window of registers
/// that turns once per trip of the outer loop, so that all its indices are constants for any number of taps.
template <int Run, int Group, int Width, class Sum, class Next>
KOPIX_INLINE Block<Sum, Width, Run> correlate(const Sum* taps, int count, const Next& next) {
  constexpr int span = Run + Group;
  Block<Sum, Width, span> window;
  const auto refill = [&](int first) KOPIX_INLINE_LAMBDA {
    const Block<Sum, Width, Group> group = next();
    KOPIX_UNROLL
    for (int i = 0; i < Group; ++i) window[first + i] = group[i];
  };
  KOPIX_UNROLL
  for (int first = 0; first < Run; first += Group) refill(first);

  Block<Sum, Width, Run> sums;
  KOPIX_UNROLL
  for (int i = 0; i < Run; ++i) sums[i] = scaled(window[i], taps[0]);

  KOPIX_NO_UNROLL
  for (int done = 1;; done += span) {
    KOPIX_UNROLL
    for (int k = 0; k < span; ++k) {
      if (done + k >= count) return sums;
      if (k % Group == 0) refill((Run + k) % span);
      const Sum tap = taps[done + k];
      KOPIX_UNROLL
      for (int i = 0; i < Run; ++i) add_scaled(sums[i], window[(i + k + 1) % span], tap);
    }
  }
}

/// Turns finished sums into results.
template <class Sum>
class Divide {
 public:
  using Result = std::conditional_t<std::is_integral_v<Sum>, double, Sum>;

  explicit Divide(const FilterSpec& spec)
      : m_divisor(static_cast<Result>(spec.divisor)),
        m_reciprocal(1 / m_divisor),
        m_lowest(static_cast<Result>(spec.lowest_sum)),
        m_wrapped_lowest(static_cast<std::uint32_t>(spec.lowest_sum)) {}

  template <int Width, int Run>
  KOPIX_INLINE Block<Result, Width, Run> operator()(const Block<Sum, Width, Run>& sums) const {
    if constexpr (!std::is_integral_v<Sum>) {
      if (m_divisor == 1) return sums;
    }
    Block<Result, Width, Run> results;
    KOPIX_UNROLL
    for (int i = 0; i < Run; ++i) {
      KOPIX_VECTORISE
      for (int j = 0; j < Width; ++j) results[i][j] = divide(sums[i][j]);
    }
    return results;
  }

 private:
  [[nodiscard]] KOPIX_INLINE Result divide(Sum sum) const {
    if constexpr (std::is_integral_v<Sum>) {
      return quotient<true>(add_word(m_lowest, sum - m_wrapped_lowest), m_divisor, m_reciprocal);
    } else {
      return quotient<false>(sum, m_divisor, m_reciprocal);
    }
  }

  Result m_divisor;
  Result m_reciprocal;
  Result m_lowest;
  std::uint32_t m_wrapped_lowest;
};

}  // namespace kopix::detail
