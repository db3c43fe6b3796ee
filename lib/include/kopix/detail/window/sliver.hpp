#pragma once

#include <cstdint>

#include <kopix/detail/window/device_image.hpp>

// A sliver is a few consecutive rows of one column of the destination, which one thread computes.

namespace kopix::detail {

/// How one functor's work is divided among threads.
struct SliverTuning {
  /// The number of results in a sliver. A longer one spreads the index arithmetic over more results, and its
  /// windows share more of their loads, but it needs more registers.
  int length;
  /// How many blocks of 256 threads must fit a multiprocessor, which limits a thread to 128 registers for 2
  /// blocks, 80 for 3 and 64 for 4. Without a limit nvcc takes about twice as many as are useful. A host
  /// ignores it.
  int blocks = 1;
  /// For a functor that loops over its sliver: how many rows it loads before it uses the first of them.
  int rows_at_once = 1;
};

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

  /// Stores all results. It steps one address from result to result, which costs a third of the instructions
  /// of `store` when that has several types to choose from. With `InPacks`, results that are neighbours in
  /// memory are stored together, which suits threads that follow another layout than the destination's.
  template <class Destination, bool InPacks = true, class Result, int Count>
  KOPIX_INLINE void store_all(const Block<Result, 1, Count>& results) const {
    Destination::with_pointer(destination.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_pointer_t<decltype(data)>;
      if constexpr (InPacks && compiling_for_device && Count % 4 == 0) {
        constexpr int pack = Count * sizeof(T) < access_bytes ? Count : access_bytes / sizeof(T);
        static_assert(Count % pack == 0);
        if (step == 1 && length == Count &&
            reinterpret_cast<std::uintptr_t>(data + offset) % (pack * sizeof(T)) == 0) {
          KOPIX_UNROLL
          for (int first = 0; first < Count; first += pack) {
            Pack<T, pack> stored;
            KOPIX_UNROLL
            for (int i = 0; i < pack; ++i) stored[i] = narrow<T>(results[first + i][0]);
            store_aligned(data + offset + first, stored);
          }
          return;
        }
      }
      auto* address = reinterpret_cast<std::byte*>(data + offset);
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Count; ++i) {
        if (i > 0) address = stepped(address, step * std::int64_t{sizeof(T)});
        const T stored = narrow<T>(results[i][0]);
        if (i < length) *reinterpret_cast<T*>(address) = stored;
      }
    });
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

  /// Stores all results in a destination of any type.
  template <class Result, int Count>
  KOPIX_INLINE void store_any(const Block<Result, 1, Count>& results) const {
    writer().store_all<AnyTypeAs<double>, false>(results);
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

}  // namespace kopix::detail
