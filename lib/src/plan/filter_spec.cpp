#include <kopix/detail/plan/filter_spec.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/error.hpp>

namespace kopix::detail {
namespace {

// Below these, a sum is exact and its rounded quotient cannot land on a tie by mistake.
constexpr double exact_in_f32 = 0x1p23;
constexpr double exact_in_f64 = 0x1p52;
constexpr std::int64_t max_divisor_in_f32 = std::int64_t{1} << 22;
constexpr std::int64_t max_divisor = std::int64_t{1} << 51;

struct ValueRange {
  double low;
  double high;

  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
};

ValueRange range_of(ElementType type) {
  return with_type(type, [](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    return ValueRange{static_cast<double>(Limits::lowest()), static_cast<double>(Limits::max())};
  });
}

/// `values` contains 0, so the result bounds the partial sums too.
ValueRange filtered(const ValueRange& values, const AxisFilter& filter) {
  ValueRange sums{0.0, 0.0};
  for (const double tap : filter.taps) {
    sums.low += tap * (tap < 0 ? values.high : values.low);
    sums.high += tap * (tap < 0 ? values.low : values.high);
  }
  return sums;
}

bool is_whole(double value) {
  return std::isfinite(value) && value == std::floor(value);
}

bool numbers_are_whole(const FilterSpec& spec) {
  return is_whole(spec.border_value) && std::ranges::all_of(spec.horizontal.taps, is_whole) &&
         std::ranges::all_of(spec.vertical.taps, is_whole) && std::ranges::all_of(spec.depth.taps, is_whole);
}

/// Whether sum * (1 / divisor), in Real, rounds to the same integer as sum / divisor, for whole sums.
template <class Real>
bool reciprocal_rounds_alike(std::int64_t divisor, double largest_sum) {
  // With an odd divisor, each exact quotient is at least 0.5 / divisor away from a tie, so a smaller error
  // cannot change how it rounds.
  const auto exact_divisor = static_cast<double>(divisor);
  const double reciprocal = Real{1} / static_cast<Real>(divisor);
  const double largest = largest_sum / exact_divisor;
  const double reciprocal_error = largest * std::abs(std::fma(reciprocal, exact_divisor, -1.0));
  const double product_error = std::ldexp(1.0, std::ilogb(largest + 1) - std::numeric_limits<Real>::digits);
  return divisor % 2 == 1 && reciprocal_error + product_error < 0.499 / exact_divisor;
}

/// Bounds on a filter's sums over an integer source.
struct Bounds {
  ValueRange sums;
  /// The largest magnitude between two passes, in any order of the axes, and the largest at any stage.
  double between;
  double largest;
};

Bounds bounds_of(const FilterSpec& spec) {
  const ValueRange stored = range_of(spec.ends.loaded);
  const ValueRange values{std::min(stored.low, spec.border_value), std::max(stored.high, spec.border_value)};
  const ValueRange rows = filtered(values, spec.horizontal);
  const ValueRange cols = filtered(values, spec.vertical);
  const ValueRange planes = filtered(rows, spec.vertical);
  const ValueRange sums = filtered(planes, spec.depth);
  double between = std::max(rows.magnitude(), cols.magnitude());
  if (!spec.depth.is_identity()) {
    between = std::max({between, planes.magnitude(), filtered(values, spec.depth).magnitude(),
                        filtered(rows, spec.depth).magnitude(), filtered(cols, spec.depth).magnitude()});
  }
  return {sums, between, std::max({values.magnitude(), between, sums.magnitude()})};
}

bool results_fit(const FilterSpec& spec, const Bounds& bounds) {
  const ValueRange& sums = bounds.sums;
  const auto divisor = static_cast<double>(spec.divisor);
  const double rounding_error = (spec.horizontal.count() + spec.vertical.count() + spec.depth.count() + 3) *
                                (sums.high - sums.low) *
                                (spec.accumulator == Accumulator::f32 ? 0x1p-24 : 0x1p-53);
  const ValueRange range = range_of(spec.ends.stored);
  // Huge taps on one axis and tiny ones on the other could overflow in between.
  return bounds.between < exact_in_f64 && (sums.low - rounding_error) / divisor > range.low - 0.5 &&
         (sums.high + rounding_error) / divisor < range.high + 0.5;
}

void keep_sums_exact(std::string_view operation, FilterSpec& spec, const Bounds& bounds) {
  const ValueRange& sums = bounds.sums;
  if (bounds.largest >= exact_in_f64) {
    fail(operation, "sums of these whole taps over ", spec.ends.loaded, " can reach ", bounds.largest,
         ", and are exact only below 2^52; use smaller sums, or convert the source to f64");
  }
  if (spec.accumulator == Accumulator::f32 &&
      (bounds.largest >= exact_in_f32 || spec.divisor >= max_divisor_in_f32)) {
    spec.accumulator = sums.high - sums.low < 0x1p32 ? Accumulator::u32 : Accumulator::f64;
    spec.lowest_sum = static_cast<std::int64_t>(sums.low);
  }
  if (spec.accumulator != Accumulator::f32)
    spec.between = bounds.between < 0x1p31 ? ElementType::i32 : ElementType::f64;
  const auto rounds_alike =
      spec.accumulator == Accumulator::f32 ? reciprocal_rounds_alike<float> : reciprocal_rounds_alike<double>;
  spec.reciprocal_suffices |= is_integer(spec.ends.stored) && rounds_alike(spec.divisor, sums.magnitude());
}

void choose_arithmetic(std::string_view operation, FilterSpec& spec) {
  const ElementType working = working_type(spec.ends.loaded, spec.ends.stored);
  for (const AxisFilter* filter : {&spec.horizontal, &spec.vertical, &spec.depth}) {
    for (const double tap : filter->taps) check_finite(operation, "a tap", tap, working);
  }
  spec.accumulator = working == ElementType::f32 ? Accumulator::f32 : Accumulator::f64;
  spec.between = working;
  spec.reciprocal_suffices = std::has_single_bit(static_cast<std::uint64_t>(spec.divisor));
  check_no_overflow(operation, "border_value", spec.border_value, working);
  if (!std::isfinite(spec.border_value) || !is_integer(spec.ends.loaded)) return;

  const Bounds bounds = bounds_of(spec);
  if (numbers_are_whole(spec)) keep_sums_exact(operation, spec, bounds);
  spec.results_fit = is_integer(spec.ends.stored) && results_fit(spec, bounds);
}

AxisFilter centred(const Numbers& taps) {
  if (taps.values().empty()) return {{1.0}, 0};
  return {taps.values(), -(std::ssize(taps.values()) / 2)};
}

void flip(FilterSpec& spec, int axis) {
  for (Region& source : spec.sources) source = source.flipped(axis);
  spec.destination = spec.destination.flipped(axis);
  if (axis != row_axis && axis != col_axis) return;
  AxisFilter& filter = axis == row_axis ? spec.vertical : spec.horizontal;
  std::ranges::reverse(filter.taps);
  filter.first =
      spec.sources[0].extents[axis] - spec.destination.extents[axis] - filter.first - (filter.count() - 1);
}

void swap_axes(FilterSpec& spec, int one, int other) {
  for (Region& source : spec.sources) source = source.swapped(one, other);
  spec.destination = spec.destination.swapped(one, other);
}

/// Without taps across the frames, only those under the destination matter.
void drop_idle_frames(FilterSpec& spec) {
  if (!spec.depth.is_identity()) return;
  for (Region& source : spec.sources)
    source = source.sliced(frame_axis, spec.depth.first, spec.destination.extents[frame_axis]);
  spec.depth.first = 0;
}

}  // namespace

void check_filter_options(std::string_view operation, const FilterOptions& options) {
  for (const Numbers* taps : {&options.horizontal, &options.vertical, &options.depth}) {
    if (std::ssize(taps->values()) > max_taps) {
      fail(operation, "there are ", taps->values().size(), " taps on one axis, but the limit is ", max_taps);
    }
    for (const double tap : taps->values()) check_finite(operation, "a tap", tap, ElementType::f64);
  }
  if (options.divisor < 1 || options.divisor >= max_divisor) {
    fail(operation, "the divisor is ", options.divisor, ", but must be at least 1 and below 2^51");
  }
  check_border(operation, options.border);
}

FilterSpec make_filter_spec(std::string_view operation, const Region& source, const Region& destination,
                            const FilterOptions& options) {
  return make_filter_spec(operation, {{"source", source}}, destination, options,
                          {source.type, destination.type});
}

FilterSpec make_filter_spec(std::string_view operation, std::initializer_list<NamedRegion> sources,
                            const Region& destination, const FilterOptions& options, const FilterEnds& ends) {
  check_filter_options(operation, options);
  check_destination(operation, destination);
  FilterSpec spec{.sources = {},
                  .destination = destination,
                  .ends = ends,
                  .horizontal = centred(options.horizontal),
                  .vertical = centred(options.vertical),
                  .depth = centred(options.depth),
                  .divisor = options.divisor,
                  .border = options.border,
                  .border_value = options.border == Border::constant ? options.border_value : 0.0};
  const Origin origin = options.origin.value_or(Origin{});
  for (const auto& [name, region] : sources) {
    const Region& matched =
        spec.sources.emplace_back(match_volume_source(operation, name, region, destination, options.origin));
    if (matched.extents != spec.sources[0].extents) {
      fail(operation, name, " is ", region.shape(), " but ", sources.begin()->name, " is ",
           sources.begin()->region.shape(), " (frames x rows x columns x channels)");
    }
  }
  spec.horizontal.first += origin.col;
  spec.vertical.first += origin.row;
  spec.depth.first += origin.frame;
  drop_idle_frames(spec);
  if (!axis_for_frames(options)) check_window_extents(operation, spec.sources[0].shape());
  choose_arithmetic(operation, spec);
  return spec;
}

void check_direct(std::string_view operation, const FilterSpec& spec, std::string_view remedy) {
  if (!spec.depth.is_identity())
    fail(operation, "taps across the frames cannot be fused with other steps; call kopix::filter by itself");
  const int taps = spec.most_taps();
  if (taps > max_direct_taps) {
    fail(operation, "there are ", taps, " taps on one axis; more than ", max_direct_taps, " take ", remedy);
  }
}

std::optional<int> axis_for_frames(const FilterOptions& options) {
  if (centred(options.depth).is_identity()) return frame_axis;
  if (centred(options.vertical).is_identity()) return row_axis;
  if (centred(options.horizontal).is_identity()) return col_axis;
  return std::nullopt;
}

FilterSpec swapped(FilterSpec spec, int axis, int other) {
  if (axis == other) return spec;
  swap_axes(spec, axis, other);
  std::swap(spec.along(axis), spec.along(other));
  drop_idle_frames(spec);
  return spec;
}

FilterSpec in_memory_order(FilterSpec spec) {
  for (int axis = 0; axis < axis_count; ++axis) {
    if (spec.destination.strides[axis] < 0) flip(spec, axis);
  }
  if (distance_along(spec.destination, row_axis) < distance_along(spec.destination, col_axis))
    spec = transposed(std::move(spec));
  // In a LayoutLeft stack the frames are interleaved, as channels are elsewhere.
  if (fastest_axis(spec.destination) == frame_axis ||
      (fastest_axis(spec.sources[0]) == frame_axis && fastest_axis(spec.destination) != channel_axis)) {
    swap_axes(spec, frame_axis, channel_axis);
  }
  return spec;
}

}  // namespace kopix::detail

namespace kopix {

void validate(const FilterOptions& options) {
  detail::check_filter_options("filter", options);
}

bool needs_plan(const FilterOptions& options) {
  const std::int64_t taps =
      std::max({std::ssize(options.horizontal.values()), std::ssize(options.vertical.values()),
                std::ssize(options.depth.values())});
  return taps > (detail::axis_for_frames(options) ? max_direct_taps : max_volume_taps);
}

}  // namespace kopix
