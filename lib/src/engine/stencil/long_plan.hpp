#pragma once

#include <cstdint>
#include <vector>

#include <kopix/detail/plan/filter_spec.hpp>
#include <kopix/detail/plan/walk.hpp>

// A long filter takes one pass for each axis that has taps. See docs/engines/long.md.

namespace kopix::detail {

/// The results along a line that one thread makes, and that one team makes.
inline constexpr int long_run = 16;
inline constexpr int long_tile = 8 * long_run;

/// A filter along one axis. It has been turned so that this is the axis of rows.
struct LongPass {
  /// Only the vertical taps apply.
  FilterSpec spec;
  /// Whether those were the caller's horizontal ones.
  bool is_horizontal = false;
  /// Whether they are all equal, and enough for the box kernel.
  bool is_box = false;
  /// The first tile starts this far before the destination.
  int lead = 0;
  /// Whether neighbouring lanes load, or store, along a line. Otherwise they take neighbouring lines.
  bool loads_along = false;
  bool stores_along = false;
  /// The first elements of the lines. `source_operand` is 0 or 1, and the other is the destination.
  Walk lines;
  int source_operand = 0;
};

/// `between` has room for the source in f64. It is used only if both axes have taps.
std::vector<LongPass> plan_long_filter(const FilterSpec& spec, const Origin& part_origin, std::byte* between);

/// How many whole tiles in the middle of a box's window are read as sums that an earlier kernel has made.
std::int64_t summed_tiles(std::int64_t box_size);

/// The room for the sums of one such launch, for a source of this shape. It holds at least one line's.
std::int64_t most_tile_sums(const Shape& source, const FilterOptions& options);

}  // namespace kopix::detail
