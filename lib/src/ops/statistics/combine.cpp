#include <kopix/combine.hpp>

#include <array>
#include <cmath>

#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/short_lines.hpp"
#include "engine/reduce/stack_fold.hpp"
#include "engine/window/selection.hpp"

namespace kopix::detail {

/// The mean, sum, minimum or maximum of a line, without its NaNs.
struct FoldLine {
  struct Tally {
    double count = 0;
    double sum = 0;
  };

  Combination method;

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    if (method == Combination::min || method == Combination::max) {
      const Census census = census_of(line, Interval{});
      if (census.count == 0) return not_a_number;
      return method == Combination::min ? census.range.low : census.range.high;
    }
    const Tally tally = line.fold(
        Tally{},
        [](Tally& so_far, double value) KOPIX_INLINE_LAMBDA {
          if (!Kokkos::isnan(value)) so_far = {so_far.count + 1, so_far.sum + value};
        },
        [](const Tally& a, const Tally& b)
            KOPIX_INLINE_LAMBDA { return Tally{a.count + b.count, a.sum + b.sum}; });
    return method == Combination::sum ? tally.sum : tally.sum / tally.count;
  }
};

/// The median or the sigma-clipped mean of a line.
struct RankLine {
  CombineOptions options;
  /// A lower bound on the spread from the median absolute deviation. In a short line of small integers most
  /// values are equal, so that is 0, yet a value that is 1 or 2 away is no outlier.
  double least_mad_spread;

  template <class Line>
  KOPIX_INLINE double spread_of(const Line& line, const Census& census, double mean, double median) const {
    constexpr double sigmas_per_mad = 1.4826;
    const double robust =
        options.spread == Spread::mad
            ? larger(least_mad_spread, sigmas_per_mad * median_distance_of(line, census, median))
            : 0;
    if (!line.any(robust == 0)) return robust;
    const double squares = line.fold(
        0.0,
        [&](double& sum, double value) KOPIX_INLINE_LAMBDA {
          if (census.range.holds(value)) sum += (value - mean) * (value - mean);
        },
        [](double a, double b) { return a + b; });
    return robust == 0 ? Kokkos::sqrt(squares / static_cast<double>(census.count)) : robust;
  }

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    const bool clips = options.method == Combination::sigma_clip;
    Interval kept = clips ? Interval{-greatest_finite<double>, greatest_finite<double>} : Interval{};
    double mean = not_a_number;
    KOPIX_NO_UNROLL
    for (std::int64_t round = 0;; ++round) {
      const Census census = census_of(line, kept);
      // A round that drops every value does not count.
      if (census.count > 0) mean = census.sum / static_cast<double>(census.count);
      if (clips && round == options.rounds) return mean;
      const double median = median_of(line, census);
      if (!clips) return median;
      const double tolerance = options.sigma * spread_of(line, census, mean, median);
      kept = {larger(kept.low, median - tolerance), smaller(kept.high, median + tolerance)};
      if (!line.any(kept.low > census.range.low || kept.high < census.range.high)) return mean;
    }
  }
};

struct ShortMedian {
  template <class T, int Count>
  KOPIX_INLINE double operator()(T (&values)[Count], int length) const {
    // NaNs and unused places become +inf and -inf alternately, which leaves the median in the middle after
    // sorting.
    T next_missing = greatest<T>;
    bool found = false;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) {
      const bool missing = i >= length || Kokkos::isnan(values[i]);
      found = found || !missing;
      values[i] = missing ? next_missing : values[i];
      next_missing = missing ? -next_missing : next_missing;
    }
    Network<Count>::sort(values);
    const T lower = values[Count / 2 - 1];
    return found ? midway(lower, next_missing < 0 ? lower : values[Count / 2]) : not_a_number;
  }
};

struct ShortClipping {
  RankLine clip;

  template <class T, int Count>
  KOPIX_INLINE double operator()(T (&values)[Count], int length) const {
    // NaNs and unused places become +inf, which can be sorted, and which clipping drops too.
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i)
      values[i] = i >= length || Kokkos::isnan(values[i]) ? greatest<T> : values[i];
    Network<Count>::sort(values);
    return clip(SortedLine<T, Count>{values});
  }
};

namespace {

void check_combination(std::string_view operation, const CombineOptions& options) {
  if (!std::isfinite(options.sigma) || options.sigma <= 0)
    fail(operation, "sigma is ", options.sigma, ", but must be finite and above 0");
  if (options.rounds < 1) fail(operation, "rounds is ", options.rounds, ", but must be at least 1");
}

/// Returns false if the lines are too long for registers. Each capacity is a kernel of its own, and clipping
/// needs two registers for each value.
template <class Exec>
bool rank_in_registers(const Exec& exec, std::string_view operation, const Walk& walk, const LineAxis& axis,
                       const RankLine& rank) {
  constexpr int longest = reduce_tuning<Exec>.short_lines.longest;
  const bool is_single = working_type(walk.sources()[0].type) == ElementType::f32;
  if (rank.options.method == Combination::median) {
    const ShortMedian median{};
    return is_single ? reduce_short_lines<float, 8, 16, 32, 64, longest>(exec, operation, walk, axis, median)
                     : reduce_short_lines<double, 8, 16, 32>(exec, operation, walk, axis, median);
  }
  const ShortClipping clipping{rank};
  return is_single ? reduce_short_lines<float, 16, 32, longest / 2>(exec, operation, walk, axis, clipping)
                   : reduce_short_lines<double, 32>(exec, operation, walk, axis, clipping);
}

}  // namespace

template <class Exec>
void run_combine(const Exec& exec, std::string_view operation, int axis, const Region& source,
                 const Region& destination, const CombineOptions& options) {
  check_combination(operation, options);
  check_destination(operation, destination);
  Region first = source;
  first.extents[axis] = 1;
  if (destination.extents != first.extents) {
    fail(operation, "source is ", source.shape(), ", so destination must be ", first.shape(), ", but it is ",
         destination.shape(), " (frames x rows x columns x channels)");
  }
  check_overlap(operation, "source", source, destination, InPlace::refused);
  if (destination.empty()) return;

  const LineAxis line{source.extents[axis], source.strides[axis]};
  const Region second = line.length > 1 ? source.sliced(axis, 1, 1) : first;
  const Walk walk = make_walk(std::to_array({destination, first, second}));
  if (options.method == Combination::median || options.method == Combination::sigma_clip) {
    const RankLine rank{options, is_integer(source.type) ? 1.0 : 0.0};
    if (line.length > 0 && rank_in_registers(exec, operation, walk, line, rank)) return;
    const bool same_in_any_crop = options.method == Combination::sigma_clip && axis == frame_axis;
    return reduce_lines(exec, operation, walk, line, rank,
                        same_in_any_crop ? sharing_by_length : sharing_for);
  }
  if (fold_stack(exec, operation, walk, {line, options.method})) return;
  reduce_lines(exec, operation, walk, line, FoldLine{options.method});
}

#define KOPIX_INSTANTIATE(Exec)                                                               \
  template void run_combine(const Exec&, std::string_view, int, const Region&, const Region&, \
                            const CombineOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
