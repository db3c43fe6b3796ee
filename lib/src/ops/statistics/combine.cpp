#include <kopix/combine.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/plan/fastest_axis.hpp>

#include "backend/dispatch.hpp"
#include "engine/reduce/counted_lines.hpp"
#include "engine/reduce/short_lines.hpp"
#include "engine/reduce/sorted_lines.hpp"
#include "engine/reduce/stack_fold.hpp"
#include "engine/selection.hpp"

namespace kopix::detail {

/// The mean, sum, minimum or maximum of a line, without its NaNs.
struct FoldLine {
  struct Tally {
    double count = 0;
    double sum = 0;
  };

  struct Extremes {
    double min = infinity;
    double max = -infinity;
  };

  Combination method;

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    if (method == Combination::min || method == Combination::max) {
      const auto merge = [](const Extremes& a, const Extremes& b) KOPIX_INLINE_LAMBDA {
        return Extremes{smaller(a.min, b.min), larger(a.max, b.max)};
      };
      const Extremes found = line.fold(
          Extremes{},
          [&](Extremes& so_far, double value) KOPIX_INLINE_LAMBDA {
            if (!Kokkos::isnan(value)) so_far = merge(so_far, {value, value});
          },
          merge);
      if (found.min > found.max) return not_a_number;
      return method == Combination::min ? found.min : found.max;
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

// A ranked line answers questions about a Subset, which is those of its values that lie in a range, and has
// a `count`. `any(condition)` says whether the condition holds in any lane that must keep in step with this
// one, so that all of them ask the same questions.

struct MedianOfLine {
  static constexpr bool is_light = true;

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    return line.median();
  }
};

struct ClippedMean {
  static constexpr bool is_light = false;

  CombineOptions options;
  /// A lower bound on the spread from the median absolute deviation. In a short line of small integers most
  /// values are equal, so that is 0, yet a value that is 1 or 2 away is no outlier.
  double least_mad_spread;

  /// The median is within one deviation of the mean, so sums about it lose at most one bit to cancellation.
  template <class Line, class Subset>
  KOPIX_INLINE static double deviation_of(const Line& line, const Subset& kept, double median) {
    struct Powers {
      double first = 0;
      double second = 0;
    };
    const Powers sums = line.fold(
        kept, Powers{},
        [&](Powers& so_far, double value) KOPIX_INLINE_LAMBDA {
          so_far = {so_far.first + (value - median), so_far.second + (value - median) * (value - median)};
        },
        [](const Powers& a, const Powers& b)
            KOPIX_INLINE_LAMBDA { return Powers{a.first + b.first, a.second + b.second}; });
    const auto count = static_cast<double>(kept.count);
    return Kokkos::sqrt((sums.second - sums.first * sums.first / count) / count);
  }

  template <class Line, class Subset>
  KOPIX_INLINE double spread_of(const Line& line, const Subset& kept, double median) const {
    constexpr double sigmas_per_mad = 1.4826;
    const double robust =
        options.spread == Spread::mad
            ? larger(sigmas_per_mad * line.median_distance_of(kept, median), least_mad_spread)
            : 0;
    if (!line.any(robust == 0 && kept.count > 0)) return robust;
    const double deviation = deviation_of(line, kept, median);
    return robust == 0 ? deviation : robust;
  }

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    auto kept = line.finite();
    KOPIX_NO_UNROLL
    for (std::int64_t round = 0; round < options.rounds; ++round) {
      const double median = line.median_of(kept);
      const auto near = line.within(kept, median, options.sigma * spread_of(line, kept, median));
      // A round that drops every value does not count.
      const bool drops = near.count > 0 && near.count < kept.count;
      if (drops) kept = near;
      if (!line.any(drops)) break;
    }
    const double sum = line.fold(
        kept, 0.0, [](double& so_far, double value) KOPIX_INLINE_LAMBDA { so_far += value; },
        [](double a, double b) KOPIX_INLINE_LAMBDA { return a + b; });
    return kept.count == 0 ? not_a_number : sum / static_cast<double>(kept.count);
  }
};

/// Sorting is most of its kernel, so one kernel serves both methods.
struct MedianOrClippedMean {
  ClippedMean clipped;

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    return clipped.options.method == Combination::median ? line.median() : clipped(line);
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

namespace {

void check_combination(std::string_view operation, const CombineOptions& options) {
  if (!std::isfinite(options.sigma) || options.sigma <= 0)
    fail(operation, "sigma is ", options.sigma, ", but must be finite and above 0");
  if (options.rounds < 1) fail(operation, "rounds is ", options.rounds, ", but must be at least 1");
}

/// The sources are the first two values of each line. There is more to read than to write, so where the
/// layouts differ, the walk follows the source's memory.
Walk walk_of_lines(const Region& destination, const Region& first, const Region& second) {
  if (fastest_axis(first) == fastest_axis(destination))
    return make_walk(std::to_array({destination, first, second}));
  Walk walk = make_walk(std::to_array({first, destination, second}));
  std::swap(walk.operands[0], walk.operands[1]);
  return walk;
}

/// Returns false if the lines are empty, or too long for registers. Each capacity is a kernel of its own.
template <class Exec>
bool median_in_registers(const Exec& exec, std::string_view operation, const Walk& walk,
                         const LineAxis& axis) {
  const ElementType type = walk.sources()[0].type;
  const ShortMedian median{};
  if (axis.length == 0) return false;
  if (size_of(type) <= 2 && axis.length > reduce_tuning<Exec>.short_lines.longest_of_16_bits) return false;
  return working_type(type) == ElementType::f32
             ? reduce_short_lines<float, 8, 16, 32, 64, 128>(exec, operation, walk, axis, median)
             : reduce_short_lines<double, 8, 16, 32>(exec, operation, walk, axis, median);
}

template <class Exec>
void rank_lines(const Exec& exec, std::string_view operation, const Walk& walk, const LineAxis& axis,
                const CombineOptions& options) {
  const ClippedMean clipped{options, is_integer(walk.sources()[0].type) ? 1.0 : 0.0};
  const bool clips = options.method == Combination::sigma_clip;
  if (!clips && median_in_registers(exec, operation, walk, axis)) return;
  const auto size_bits = std::countr_zero(static_cast<unsigned>(size_of(walk.sources()[0].type)));
  if ((clips || axis.length <= reduce_tuning<Exec>.sort.longest_median[size_bits]) &&
      rank_by_sorting(exec, operation, walk, axis, MedianOrClippedMean{clipped}))
    return;
  if (clips) return rank_by_counting(exec, operation, walk, axis, clipped);
  rank_by_counting(exec, operation, walk, axis, MedianOfLine{});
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
  const Walk walk = walk_of_lines(destination, first, line.length > 1 ? source.sliced(axis, 1, 1) : first);
  if (options.method == Combination::median || options.method == Combination::sigma_clip)
    return rank_lines(exec, operation, walk, line, options);
  if (fold_stack(exec, operation, walk, {line, options.method})) return;
  reduce_lines(exec, operation, walk, line, FoldLine{options.method});
}

#define KOPIX_INSTANTIATE(Exec)                                                               \
  template void run_combine(const Exec&, std::string_view, int, const Region&, const Region&, \
                            const CombineOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
