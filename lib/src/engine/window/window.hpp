#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "engine/window/device_image.hpp"
#include "engine/window/tuning.hpp"

// The window engine runs operations whose result depends on a neighbourhood of the source, but which are not
// separable sums. Each thread computes a sliver: a few consecutive rows of one column of the destination.
// Neighbouring threads take neighbouring elements, so their loads coalesce at any alignment and for any
// number of channels. The L1 cache serves the overlap between windows, so no shared memory is needed. See
// docs/engines/window.md.

namespace kopix::detail {

/// Stores the results of one sliver.
struct SliverWriter {
  const DeviceImage& destination;
  /// The offset of the first result, and the stride from one result to the next.
  std::int64_t offset;
  std::int64_t step;
  int length;

  /// Stores results number `first`, `first` + 1 and so on, each with Group adjacent channels, and drops those
  /// past the sliver's end. `Destination` is the Access that lists the destination's possible types.
  template <class Destination, class Result, int Group, int Count>
  KOPIX_INLINE void store(const Block<Result, Group, Count>& results, int first) const {
    const std::int64_t start = offset + first * step;
    const int count = length - first;
    Destination::scatter(
        destination.operand, results, [&](int i, int) KOPIX_INLINE_LAMBDA { return i < count; },
        [&](int i, int j) KOPIX_INLINE_LAMBDA { return start + i * step + j; });
  }
};

/// The part of the destination that one thread computes.
struct Sliver {
  const DeviceImage& destination;
  /// The indices of the first result.
  Indices at;
  /// The number of results. It is less than the tuning's length only at the end of the image.
  int length;
  /// Whether the results lie in consecutive frames, and not in consecutive rows.
  bool across_frames;

  /// A functor that stores in a loop should take a writer before it. The loop then keeps one offset in
  /// registers, and not four indices.
  [[nodiscard]] KOPIX_INLINE SliverWriter writer() const {
    return {destination, destination.offset(at), across_frames ? destination.frame : destination.row, length};
  }

  /// Stores all results at once; see SliverWriter::store.
  template <class Destination, class Result, int Group, int Count>
  KOPIX_INLINE void store(const Block<Result, Group, Count>& results) const {
    writer().store<Destination>(results, 0);
  }

  /// Stores all results in a destination of any type. It steps one address from result to result, which
  /// costs a third of the instructions of `store` when that has several types to choose from.
  template <class Result, int Count>
  KOPIX_INLINE void store_any(const Block<Result, 1, Count>& results) const {
    const SliverWriter place = writer();
    AnyTypeAs<double>::with_pointer(destination.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_pointer_t<decltype(data)>;
      auto* address = reinterpret_cast<std::byte*>(data + place.offset);
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (i > 0) address = stepped(address, place.step * std::int64_t{sizeof(T)});
        const T stored = narrow<T>(results[i][0]);
        if (i < length) *reinterpret_cast<T*>(address) = stored;
      }
    });
  }

  /// Stores result number `index`, which must be less than `length`, in a destination of any type.
  KOPIX_INLINE void store_one(int index, double result) const {
    destination.store({at[frame_axis] + (across_frames ? index : 0),
                       at[row_axis] + (across_frames ? 0 : index), at[col_axis], at[channel_axis]},
                      result);
  }
};

/// Takes the position of a sliver in the grid of all slivers, and calls the functor for it.
template <int Axis, int Length, int Group, class Functor>
struct WindowKernel {
  Functor functor;
  DeviceImage destination;
  std::int64_t extent;

  KOPIX_INLINE void operator()(const Indices& position) const {
    Indices at{position[frame_axis], position[row_axis], position[col_axis], position[channel_axis] * Group};
    at[Axis] *= Length;
    const int length = Length == 1 ? 1 : static_cast<int>(smaller<std::int64_t>(extent - at[Axis], Length));
    functor(Sliver{destination, {at[0], at[1], at[2], at[3]}, length, Axis == frame_axis});
  }
};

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
