#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <kopix/detail/plan/walk.hpp>
#include <kopix/options/border.hpp>
#include <kopix/options/filter.hpp>

namespace kopix::detail {

/// Along one axis, destination[i] is the sum of taps[k] * source[first + i + k].
struct AxisFilter {
  std::vector<double> taps;
  std::int64_t first = 0;

  [[nodiscard]] int count() const { return static_cast<int>(taps.size()); }
  [[nodiscard]] bool is_identity() const { return taps.size() == 1 && taps[0] == 1.0; }
};

/// The type of the sums: the fastest one that is as precise as the filter promises.
enum class Accumulator : std::uint8_t {
  f32,
  /// Sums are taken modulo 2^32. Their range is narrower than that, so `lowest_sum` is enough to recover
  /// them.
  u32,
  f64,
};

/// The types of the values that enter and leave a filter's arithmetic. With a load or store functor, they may
/// differ from the types in memory.
struct FilterEnds {
  ElementType loaded = ElementType::f32;
  ElementType stored = ElementType::f32;
};

/// A checked filter call.
struct FilterSpec {
  /// All of one shape. There are several only for a load functor.
  std::vector<Region> sources;
  Region destination;
  FilterEnds ends;
  AxisFilter horizontal;
  AxisFilter vertical;
  /// If this is the identity, the sources have only the destination's frames.
  AxisFilter depth{{1.0}, 0};
  std::int64_t divisor = 1;
  Border border = Border::reflect;
  double border_value = 0.0;
  Accumulator accumulator = Accumulator::f32;
  /// A type that holds the results of either pass alone as precisely.
  ElementType between = ElementType::f32;
  /// Whether multiplying by 1 / divisor stores the same pixels as dividing.
  bool reciprocal_suffices = false;
  /// Whether the destination is an integer that no result can overflow.
  bool results_fit = false;
  std::int64_t lowest_sum = 0;

  [[nodiscard]] AxisFilter& along(int axis) {
    return axis == frame_axis ? depth : axis == row_axis ? vertical : horizontal;
  }
  /// For the kernels that have no sums in u32. f64 is as exact.
  [[nodiscard]] ElementType real_sum_type() const {
    return accumulator == Accumulator::f32 ? ElementType::f32 : ElementType::f64;
  }
  [[nodiscard]] int most_taps() const {
    return std::max({horizontal.count(), vertical.count(), depth.count()});
  }
};

/// The checks that need no image.
void check_filter_options(std::string_view operation, const FilterOptions& options);

FilterSpec make_filter_spec(std::string_view operation, const Region& source, const Region& destination,
                            const FilterOptions& options);

FilterSpec make_filter_spec(std::string_view operation, std::initializer_list<NamedRegion> sources,
                            const Region& destination, const FilterOptions& options, const FilterEnds& ends);

/// Throws if the taps need a FilterPlan, or run across the frames.
void check_direct(std::string_view operation, const FilterSpec& spec, std::string_view remedy);

/// The axis that the frames can change places with, so that a filter of frames does the job. That is
/// frame_axis itself if they have no taps, and nothing if all three axes have some.
std::optional<int> axis_for_frames(const FilterOptions& options);

/// The same job, with two of the frames, rows and columns swapped.
FilterSpec swapped(FilterSpec spec, int axis, int other);

inline FilterSpec transposed(FilterSpec spec) {
  return swapped(std::move(spec), row_axis, col_axis);
}

/// The same job, with the destination's strides positive and its columns closer together than its rows.
/// Frames that lie closer together than anything else become the channels.
FilterSpec in_memory_order(FilterSpec spec);

}  // namespace kopix::detail
