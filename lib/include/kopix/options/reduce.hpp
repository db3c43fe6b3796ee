#pragma once

#include <cstdint>
#include <vector>

#include <kopix/detail/special_values.hpp>
#include <kopix/options/numbers.hpp>

// The options and results of reductions. They need no Kokkos.

namespace kopix {

struct Position {
  std::int64_t frame = 0;
  std::int64_t row = 0;
  std::int64_t col = 0;
  std::int64_t channel = 0;

  friend bool operator==(const Position&, const Position&) = default;
};

namespace detail {

/// Kernels keep places as single numbers, which take fewer registers.
template <class Where>
struct BasicStatistics {
  /// Neither counts masked pixels, and `count` leaves out NaN.
  std::int64_t count = 0;
  std::int64_t nan_count = 0;
  double min = not_a_number;
  double max = not_a_number;
  /// Of equal values, the first by frame, row, column and channel.
  Where min_at = {};
  Where max_at = {};
  double sum = 0;
  /// What rounding left out of `sum`. For integers the two add up to the exact sum, and below 2^53 this is 0.
  double sum_remainder = 0;
  double mean = not_a_number;
  /// The population variance.
  double variance = not_a_number;
};

}  // namespace detail

/// With a count of 0, the sum is 0, the other values are NaN, and the positions mean nothing.
using Statistics = detail::BasicStatistics<Position>;

struct StackStatistics {
  std::vector<Statistics> frames;
  Statistics total;
};

inline constexpr std::int64_t max_bins = std::int64_t{1} << 20;

struct HistogramOptions {
  /// The bins share this range equally. Each holds its lower edge, and the last one `high` too.
  double low = 0;
  double high = 0;
  /// Adds to the counts that are there.
  bool accumulate = false;
};

inline constexpr std::int64_t max_percentiles = 1024;

struct PercentileOptions {
  /// From 0 to 100.
  Numbers percents = {};
  /// Skips infinities, as well as NaN.
  bool finite_only = false;
};

enum class Combination : std::uint8_t { mean, median, sum, min, max, sigma_clip };

/// How sigma clipping measures the scatter of a pixel's values.
enum class Spread : std::uint8_t {
  /// 1.4826 times the median absolute deviation, which is the standard deviation of normal noise, but
  /// ignores outliers. It is at least 1 for integer sources. Where it is 0, the standard deviation serves.
  mad,
  standard_deviation,
};

struct CombineOptions {
  Combination method = Combination::mean;
  /// Each round of sigma_clip drops the values that lie more than `sigma` spreads from the median
  /// of those still kept. It stops when none is dropped, or after `rounds`.
  double sigma = 3;
  std::int64_t rounds = 5;
  Spread spread = Spread::mad;
};

}  // namespace kopix
