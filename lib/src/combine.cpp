#include <kopix/combine.hpp>

#include <array>
#include <cmath>

#include <kopix/engine/map.hpp>
#include <kopix/engine/stack_readers.hpp>
#include <kopix/planner/checks.hpp>

#include "dispatch.hpp"

namespace kopix::detail {

struct FoldLine {
  Combination method;

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    const Census census = census_of(line, Interval{});
    if (method == Combination::sum) return census.sum;
    if (census.count == 0) return not_a_number;
    if (method == Combination::mean) return census.sum / static_cast<double>(census.count);
    return method == Combination::min ? census.range.low : census.range.high;
  }
};

struct RankLine {
  CombineOptions options;

  template <class Line>
  KOPIX_INLINE double operator()(const Line& line) const {
    const bool clips = options.method == Combination::sigma_clip;
    Interval kept = clips ? Interval{-greatest_finite<double>, greatest_finite<double>} : Interval{};
    double mean = not_a_number;
    KOPIX_NO_UNROLL
    for (std::int64_t round = 0;; ++round) {
      const Census census = census_of(line, kept);
      const auto count = static_cast<double>(census.count);
      // A round that drops every value does not count.
      if (census.count > 0) mean = census.sum / count;
      if (clips && round == options.rounds) return mean;
      const double median = median_of(line, census);
      if (!clips) return median;
      const double squares = line.fold(
          0.0,
          [&](double& sum, double value) KOPIX_INLINE_LAMBDA {
            if (kept.holds(value)) sum += (value - mean) * (value - mean);
          },
          [](double a, double b) { return a + b; });
      const double reach = options.sigma * Kokkos::sqrt(squares / count);
      kept = {larger(kept.low, median - reach), smaller(kept.high, median + reach)};
      if (!line.any(kept.low > census.range.low || kept.high < census.range.high)) return mean;
    }
  }
};

namespace {

/// With fewer lines than this, a lane for each leaves a GPU idle.
constexpr std::int64_t many_lines = 1 << 16;

void check_combination(std::string_view operation, const CombineOptions& options) {
  if (!std::isfinite(options.sigma) || options.sigma <= 0)
    fail(operation, "sigma is ", options.sigma, ", but must be finite and above 0");
  if (options.rounds < 1) fail(operation, "rounds is ", options.rounds, ", but must be at least 1");
}

template <class Working, int Capacity, int... Larger, class Exec>
bool median_in_registers(const Exec& exec, std::string_view operation, const Walk& walk,
                         const LineAxis& axis) {
  if (axis.length <= Capacity) {
    constexpr int rounds = is_gpu<Exec> ? 1 : 256;
    using Kernel = StridedMap<MedianReader<Working, Capacity>, AnyTypeAs<double>, 1, rounds>;
    launch_map<Kernel, 128>(exec, operation, walk, {1, rounds, is_gpu<Exec> ? warp_lanes : 1}, axis);
    return true;
  }
  if constexpr (sizeof...(Larger) > 0)
    return median_in_registers<Working, Larger...>(exec, operation, walk, axis);
  return false;
}

template <class Exec>
void fold_packs(const Exec& exec, std::string_view operation, const Walk& walk, const StackFold& fold) {
  using SourceReader = FoldingReader<is_gpu<Exec>>;
  constexpr int rounds = is_gpu<Exec> ? 1 : 16;
  launch_map<PackedMap<SourceReader, AnyTypeAs<double>, SourceReader::pack, 1, rounds>, 256>(
      exec, operation, walk, {SourceReader::pack, rounds, is_gpu<Exec> ? warp_lanes : 1}, fold);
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
  if (options.method == Combination::median && line.length > 0) {
    const bool done =
        working_type(source.type) == ElementType::f32
            ? median_in_registers<float, 8, 16, 32, 64, is_gpu<Exec> ? 128 : 64>(exec, operation, walk, line)
            : median_in_registers<double, 8, 32>(exec, operation, walk, line);
    if (done) return;
  }
  if (options.method == Combination::median || options.method == Combination::sigma_clip) {
    const bool is_steady = options.method == Combination::sigma_clip && axis == frame_axis;
    return reduce_lines(exec, operation, walk, line, RankLine{options},
                        is_steady ? steady_sharing_for : sharing_for);
  }
  const bool fills_device =
      !is_gpu<Exec> || line.length <= 64 || destination.shape().elements() >= many_lines;
  if (fills_device && choose_path(walk) != MapPath::general && line.length <= FoldingReader<true>::longest) {
    return fold_packs(exec, operation, walk, {line, options.method});
  }
  reduce_lines(exec, operation, walk, line, FoldLine{options.method});
}

#define KOPIX_INSTANTIATE(Exec)                                                               \
  template void run_combine(const Exec&, std::string_view, int, const Region&, const Region&, \
                            const CombineOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
