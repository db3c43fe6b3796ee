#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include <kopix/detail/window/sliver.hpp>

#include "engine/window/tuning.hpp"

// The window engine runs operations whose result depends on a neighbourhood of the source, but which are not
// separable sums. Each thread computes a sliver: a few consecutive rows of one column of the destination.
// Neighbouring threads take neighbouring elements, so their loads coalesce at any alignment and for any
// number of channels. The L1 cache serves the overlap between windows, so no shared memory is needed. See
// docs/engines/window.md.

namespace kopix::detail {

template <class Functor>
constexpr int channel_group_of() {
  if constexpr (requires { Functor::group; }) {
    return Functor::group;
  } else {
    return 1;
  }
}

/// Calls functor(sliver) for each sliver of `destination`.
///
/// `Functor::tuning` is a SliverTuning. If there is a `Functor::group`, each result has that many channels,
/// which must be adjacent in memory. With `Axis` = frame_axis, a sliver is one pixel of a few frames.
template <int Axis = row_axis, class Exec, class Functor>
void run_window(const Exec& exec, std::string_view operation, const Region& destination,
                const Functor& functor) {
  static_assert(Axis == row_axis || Axis == frame_axis);
  constexpr int length = Functor::tuning.length;
  constexpr int group = channel_group_of<Functor>();
  Region grid = destination;
  grid.extents[Axis] = divide_up(destination.extents[Axis], length);
  grid.extents[channel_axis] /= group;
  for_each_position<Functor::tuning.blocks>(
      exec, operation, grid, {},
      WindowKernel<Axis, length, group, Functor>{functor, DeviceImage(destination),
                                                 destination.extents[Axis]});
}

inline Region transposed_if(bool wanted, const Region& region) {
  return wanted ? region.swapped(row_axis, col_axis) : region;
}

/// A source and a destination, both transposed if the engine runs faster that way. Only the views are
/// transposed; no data moves. The operation must pass its options for rows and columns through `oriented`.
struct WindowImages {
  bool transposed;
  Region source;
  Region destination;

  /// Transposing changes the order of sums, so a band of a result with `whole_rows` lies as all of it would.
  WindowImages(const Region& from, const Region& to, std::optional<std::int64_t> whole_rows = {})
      : transposed(should_transpose(to, whole_rows.value_or(to.extents[row_axis]))),
        source(transposed_if(transposed, from)),
        destination(transposed_if(transposed, to)) {}

  /// Swaps the members `row` and `col` of `pair` if the images were transposed.
  template <class Pair>
  [[nodiscard]] Pair oriented(const Pair& pair) const {
    return transposed ? Pair{pair.col, pair.row} : pair;
  }

 private:
  /// Stores coalesce when the columns have the smaller stride, because neighbouring threads take neighbouring
  /// columns. In a very narrow image it matters more that the slivers are full.
  static bool should_transpose(const Region& to, std::int64_t rows) {
    const std::int64_t cols = to.extents[col_axis];
    if (std::min(rows, cols) <= narrow_extent && std::max(rows, cols) >= long_extent) return rows < cols;
    return rows > 1 && std::abs(to.strides[row_axis]) < std::abs(to.strides[col_axis]);
  }
};

}  // namespace kopix::detail
