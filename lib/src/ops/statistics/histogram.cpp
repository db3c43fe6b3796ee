#include <kopix/histogram.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "backend/dispatch.hpp"
#include "engine/reduce/reduce_counts.hpp"

namespace kopix::detail {

/// Bins whose width and first edge are integers. Values of 8 and 16 bits find their bin without floating
/// point.
struct WholeBins {
  int low;
  unsigned range;
  FastDivisor width;
  int last;

  [[nodiscard]] KOPIX_INLINE int bin_of(int value) const {
    // Values under `low` wrap round, past the range.
    const unsigned above = value - low;
    return above <= range ? smaller(width.divide(static_cast<int>(above)).quotient, last) : -1;
  }
};

/// The edges are NumPy's: low + bin * width in f64, and then rounded to the type Edge.
template <class Edge>
struct RealBins {
  double low;
  double high;
  double width;
  double per_unit;
  int last;

  [[nodiscard]] KOPIX_INLINE int bin_of(Edge value) const {
    if (!(value >= static_cast<Edge>(low) && value <= static_cast<Edge>(high))) return -1;
    const int guess = smaller(static_cast<int>((value - low) * per_unit), last);
    const auto edges = static_cast<double>(guess);
    if (value < static_cast<Edge>(edges * width + low)) return guess - 1;
    return guess < last && value >= static_cast<Edge>((edges + 1) * width + low) ? guess + 1 : guess;
  }
};

/// The Tally of a histogram. Each pass counts the next bins_per_pass bins.
template <class Bins>
struct InBins {
  Bins bins;
  int first = 0;

  [[nodiscard]] KOPIX_INLINE InBins for_pass(int pass) const { return {bins, pass * bins_per_pass}; }

  template <class T, class Count>
  KOPIX_INLINE void operator()(T value, const Count& count) const {
    const int bin = bins.bin_of(value) - first;
    count(static_cast<unsigned>(bin) < bins_per_pass, bin);
  }
};

struct ClearCounts {
  std::int64_t* counts;

  KOPIX_INLINE void operator()(int bin) const { counts[bin] = 0; }
};

template <class Exec>
void run_histogram(const Exec& exec, const Sample& sample, std::span<std::int64_t> counts,
                   const HistogramOptions& options) {
  constexpr std::string_view operation = "histogram";
  const std::int64_t bins = std::ssize(counts);
  if (bins < 1 || bins > max_bins) fail(operation, "there are ", bins, " bins, but must be 1 to ", max_bins);
  const double low = options.low;
  const double high = options.high;
  const double width = (high - low) / static_cast<double>(bins);
  // Narrower bins would have edges that doubles cannot tell apart.
  if (!std::isnormal(width) || width < 0x1p-50 * std::max(std::abs(low), std::abs(high))) {
    fail(operation, "the range is ", low, " to ", high, ", but must be finite, and rise by enough for ", bins,
         " bins");
  }
  const auto last = static_cast<int>(bins - 1);
  const bool whole = low == std::trunc(low) && width == std::trunc(width) &&
                     low + width * static_cast<double>(bins) == high && low > -0x1p29 && high < 0x1p29;
  with_type(sample.source.type, [&](auto zero) {
    using T = decltype(zero);
    const SweepPlan plan = plan_counting<T, Exec>(operation, checked(operation, sample));
    if (!options.accumulate)
      launch_items<256, 1>(exec, {operation, "clear"}, bins, ClearCounts{counts.data()});
    const auto count = [&]<class Bins>(const Bins& rule) {
      count_into<T>(exec, operation, plan, counts, std::min(last + 1, bins_per_pass), InBins<Bins>{rule});
    };
    if constexpr (sizeof(T) < 4) {
      if (whole) {
        return count(WholeBins{static_cast<int>(low), static_cast<unsigned>(high - low),
                               FastDivisor(static_cast<std::int64_t>(width)), last});
      }
    }
    if constexpr (std::is_same_v<T, float>) {
      // The f32 that was written as 0.7 lies below the f64 0.7, yet belongs to the bin that starts there.
      const double largest = std::max({std::abs(low), std::abs(high), double{FLT_MIN}});
      if (largest <= FLT_MAX && width >= FLT_EPSILON * largest)
        return count(RealBins<float>{low, high, width, 1 / width, last});
    }
    count(RealBins<double>{low, high, width, 1 / width, last});
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_histogram(const Exec&, const Sample&, std::span<std::int64_t>, const HistogramOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
