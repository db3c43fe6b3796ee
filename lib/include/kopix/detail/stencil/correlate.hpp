#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/lanes.hpp>
#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/plan/filter_spec.hpp>

// The arithmetic of every linear filter.

namespace kopix::detail {

/// A tap or a border value in the accumulator's type; u32 takes whole numbers modulo 2^32.
template <class Sum>
Sum to_accumulator(double value) {
  return static_cast<Sum>(
      static_cast<std::conditional_t<std::is_integral_v<Sum>, std::int64_t, double>>(value));
}

/// Returns the first Run vectors of a line unfiltered. Each call of `next` gives Group of them.
template <int Run, int Group, int Width, class Sum, class Next>
KOPIX_INLINE Block<Sum, Width, Run> first_run(const Next& next) {
  Block<Sum, Width, Run> run;
  KOPIX_UNROLL
  for (int first = 0; first < Run; first += Group) {
    const Block<Sum, Width, Group> group = next();
    KOPIX_UNROLL
    for (int i = 0; i < Group; ++i) run[first + i] = group[i];
  }
  return run;
}

/// Computes sums[i] = taps[0] * line[i] + taps[1] * line[i + 1] + ..., for Width lines side by side.
///
/// Each call of `next` gives the following Group vectors of the line. They pass through a ring buffer of
/// registers. One iteration of the outer loop goes exactly once round the ring, so every index into it is a
/// compile-time constant, for any number of taps.
template <int Run, int Group, int Width, class Sum, class Next>
KOPIX_INLINE Block<Sum, Width, Run> correlate(const Sum* taps, int count, const Next& next) {
  constexpr int span = Run + Group;
  Lanes<Sum, Width> window[span];
  const auto refill = [&](int first) KOPIX_INLINE_LAMBDA {
    const Block<Sum, Width, Group> group = next();
    KOPIX_UNROLL
    for (int i = 0; i < Group; ++i) window[first + i] = to_lanes(group[i]);
  };
  KOPIX_UNROLL
  for (int first = 0; first < Run; first += Group) refill(first);

  Lanes<Sum, Width> sums[Run];
  KOPIX_UNROLL
  for (int i = 0; i < Run; ++i) sums[i] = scaled<Width>(window[i], taps[0]);

  KOPIX_NO_UNROLL
  for (int done = 1;; done += span) {
    KOPIX_UNROLL
    for (int first = 0; first < span; first += Group) {
      const int left = count - done - first;
      if (left <= 0) return to_block<Sum, Width>(sums);
      refill((Run + first) % span);
      KOPIX_UNROLL
      for (int k = 0; k < Group; ++k) {
        if (k > 0 && k >= left) continue;
        const Sum tap = taps[done + first + k];
        KOPIX_UNROLL
        for (int i = 0; i < Run; ++i)
          sums[i] = plus_scaled<Width>(sums[i], window[(first + k + i + 1) % span], tap);
      }
    }
  }
}

/// Extracts the integers from results that had rounding_bias added.
template <class Real, int Width, int Run>
KOPIX_INLINE Block<FittingInteger, Width, Run> integers_from_magic_add(
    const Block<Real, Width, Run>& biased) {
  Block<FittingInteger, Width, Run> integers;
  KOPIX_UNROLL
  for (int i = 0; i < Run; ++i) {
    KOPIX_UNROLL
    for (int j = 0; j < Width; ++j) integers[i][j] = FittingInteger{low_mantissa_bits(biased[i][j])};
  }
  return integers;
}

/// Divides finished sums by the filter's divisor. If rounds_by_magic_add(), the same multiply-add also adds
/// rounding_bias, which leaves the rounded integer in the low bits of each result.
template <class Sum>
class Divide {
 public:
  using Result = std::conditional_t<std::is_integral_v<Sum>, double, Sum>;

  explicit Divide(const FilterSpec& spec, bool results_fit = false)
      : m_by_reciprocal(spec.reciprocal_suffices),
        m_rounds_by_magic_add(results_fit && m_by_reciprocal),
        m_changes_nothing(spec.divisor == 1 && !m_rounds_by_magic_add),
        m_bias(m_rounds_by_magic_add ? rounding_bias<Result> : -Result{0}),
        m_divisor(static_cast<Result>(spec.divisor)),
        m_reciprocal(1 / m_divisor),
        m_lowest(static_cast<Result>(spec.lowest_sum)),
        m_wrapped_lowest(static_cast<std::uint32_t>(spec.lowest_sum)) {}

  template <int Width, int Run>
  KOPIX_INLINE Block<Result, Width, Run> operator()(const Block<Sum, Width, Run>& sums) const {
    if constexpr (std::is_same_v<Sum, Result>) {
      if (m_changes_nothing) return sums;
    }
    Block<Result, Width, Run> results;
    const auto set_each = [&](const auto& divide) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < Run; ++i) {
        KOPIX_VECTORISE
        for (int j = 0; j < Width; ++j) results[i][j] = divide(unwrapped(sums[i][j]));
      }
    };
    if (m_by_reciprocal) {
      set_each([&](Result sum) KOPIX_INLINE_LAMBDA { return multiply_add(sum, m_reciprocal, m_bias); });
    } else {
      set_each([&](Result sum) KOPIX_INLINE_LAMBDA {
        return quotient<std::is_integral_v<Sum>>(sum, m_divisor, m_reciprocal);
      });
    }
    return results;
  }

  [[nodiscard]] KOPIX_INLINE bool rounds_by_magic_add() const { return m_rounds_by_magic_add; }

 private:
  [[nodiscard]] KOPIX_INLINE Result unwrapped(Sum sum) const {
    if constexpr (std::is_integral_v<Sum>) {
      return add_word(m_lowest, sum - m_wrapped_lowest);
    } else {
      return sum;
    }
  }

  bool m_by_reciprocal;
  bool m_rounds_by_magic_add;
  bool m_changes_nothing;
  /// This is rounding_bias for a magic add, and -0 otherwise. Adding -0 changes no number, whereas adding +0
  /// would change -0.
  Result m_bias;
  Result m_divisor;
  Result m_reciprocal;
  Result m_lowest;
  std::uint32_t m_wrapped_lowest;
};

}  // namespace kopix::detail
