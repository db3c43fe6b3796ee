#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kopix/detail/kernel/reader.hpp>
#include <kopix/detail/window/patches.hpp>
#include <kopix/detail/window/window_places.hpp>
#include <kopix/neighbourhood.hpp>

// Runs a functor of neighbourhoods on slivers. See docs/engines/kernels.md.

namespace kopix::detail {

/// Measured on an NVIDIA H100. `bytes` is the size of one element of each source together. A thread holds the
/// pixels that its results share, so a larger window needs more registers, or a shorter sliver.
template <class Exec>
constexpr SliverTuning neighbourhood_tuning(int radius, int bytes, bool is_volume) {
  if (!is_gpu<Exec>) return {.length = 4};
  const int load = radius * bytes * (is_volume ? 2 : 1);
  return {.length = load <= 16 ? 8 : 4, .blocks = load <= 4 ? 4 : load <= 16 ? 3 : 2};
}

/// A functor that reads most of a volume's neighbourhood may say so, and gets fewer results in more
/// registers.
template <class Functor>
constexpr bool reads_densely() {
  return requires { typename Functor::reads_densely; };
}

/// A source that holds `Stored`, and whose functor gets `Value`.
template <class Stored, class Value = Stored>
struct NeighbourSource {
  template <bool IsVolume, int Radius>
  using Neighbourhood = std::conditional_t<IsVolume, Neighbourhood3D<Value, Radius, Stored>,
                                           Neighbourhood2D<Value, Radius, Stored>>;
  using Element = Stored;
  static constexpr int bytes = sizeof(Value);

  const std::byte* data;
  /// In bytes.
  Indices strides = {};
  Value constant;

  explicit NeighbourSource(const WindowSpec& spec)
      : data(spec.source.data), constant(static_cast<Value>(spec.border_value)) {
    for (int axis = 0; axis < axis_count; ++axis)
      strides[axis] = spec.source.strides[axis] * std::int64_t{sizeof(Stored)};
  }
};

/// The indices of the neighbours along one axis, after the border.
template <int Radius>
struct NeighbourIndices {
  int index[2 * Radius + 1];
  unsigned constant = 0;

  KOPIX_INLINE explicit NeighbourIndices(int first) {
    KOPIX_UNROLL
    for (int k = 0; k <= 2 * Radius; ++k) index[k] = first + k;
  }

  KOPIX_INLINE NeighbourIndices(const FoldingBorder& border, int first) : NeighbourIndices(first) {
    if (border.holds(first, 2 * Radius + 1)) return;
    KOPIX_UNROLL
    for (int k = 0; k <= 2 * Radius; ++k) {
      index[k] = border(first + k);
      constant |= (border.is_constant(first + k) ? 1U : 0U) << k;
    }
  }

  [[nodiscard]] KOPIX_INLINE NeighbourOffsets<Radius> offsets(std::int64_t stride, bool at_edge) const {
    NeighbourOffsets<Radius> found{{}, at_edge ? constant : 0};
    KOPIX_UNROLL
    for (int k = 0; k <= 2 * Radius; ++k) found.bytes[k] = index[k] * stride;
    return found;
  }
};

template <class Exec, bool IsVolume, int Radius, bool Transposed, class Destination, class Functor,
          class Numbers, class... Sources>
struct NeighbourhoodSlivers;

template <class Exec, bool IsVolume, int Radius, bool Transposed, class Destination, class Functor,
          std::size_t... Index, class... Sources>
struct NeighbourhoodSlivers<Exec, IsVolume, Radius, Transposed, Destination, Functor,
                            std::index_sequence<Index...>, Sources...> {
  static constexpr SliverTuning tuning = neighbourhood_tuning<Exec>(
      Radius, (Sources::bytes + ...) * (IsVolume && reads_densely<Functor>() ? 3 : 1), IsVolume);
  static constexpr int rows = tuning.length;
  static constexpr int frame_radius = IsVolume ? Radius : 0;
  using Result = std::remove_cvref_t<std::invoke_result_t<
      const Functor&, const typename Sources::template Neighbourhood<IsVolume, Radius>&...>>;
  static_assert(std::is_arithmetic_v<Result>, "kopix: the functor must return a number");

  struct AllSources : Slot<Index, Sources>... {};

  /// What all results of a sliver share.
  struct Across {
    NeighbourIndices<frame_radius> frames;
    NeighbourIndices<Radius> cols;
    const Indices& at;
  };

  WindowPlaces places;
  AllSources sources;
  Functor functor;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    const Across across{
        {places.frames, places.start(at, frame_axis)}, {places.cols, places.start(at, col_axis)}, at};
    const int top = places.start(at, row_axis);
    // Nearly all slivers take this path, which has no test between its loads.
    if (sliver.length == rows && places.rows.holds(top, rows + 2 * Radius) &&
        (across.frames.constant | across.cols.constant) == 0) {
      const Block<Result, 1, rows> results =
          inside(across, top, load_early(source<Index>(sources), across, top)...);
      return sliver.writer().store_all<Destination>(results);
    }
    const SliverWriter writer = sliver.writer();
    KOPIX_NO_UNROLL
    for (int i = 0; i < sliver.length; ++i) {
      const NeighbourIndices<Radius> down(places.rows, top + i);
      Block<Result, 1, 1> result;
      result[0][0] = functor(neighbourhood<true>(source<Index>(sources), across, 0, down, i, nullptr)...);
      writer.store<Destination>(result, i);
    }
  }

 private:
  template <std::size_t Wanted, class Source>
  KOPIX_INLINE static const Source& source(const Slot<Wanted, Source>& slot) {
    return slot.value;
  }

  /// A branch in the functor, as a division has, keeps the compiler from starting later loads early. So the
  /// sliver's own column is loaded first, or all of a small window. What the functor does not read is
  /// dropped.
  template <class Source>
  KOPIX_INLINE static auto load_early(const Source& from, const Across& across, int top) {
    constexpr int reach = Source::template Neighbourhood<IsVolume, Radius>::Reader::loaded_radius;
    Block<typename Source::Element, 2 * reach + 1, rows + 2 * Radius> loaded;
    KOPIX_UNROLL
    for (int j = 0; j <= 2 * reach; ++j) {
      const std::byte* const column = first_row(from, across, top) +
                                      across.frames.index[frame_radius] * from.strides[frame_axis] +
                                      across.cols.index[Radius - reach + j] * from.strides[col_axis];
      KOPIX_UNROLL
      for (int i = 0; i < rows + 2 * Radius; ++i)
        loaded[i][j] =
            *reinterpret_cast<const typename Source::Element*>(column + i * from.strides[row_axis]);
    }
    return loaded;
  }

  template <class... Loaded>
  [[nodiscard]] KOPIX_INLINE Block<Result, 1, rows> inside(const Across& across, int top,
                                                           const Loaded&... loaded) const {
    forget_memory();
    Block<Result, 1, rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i) {
      const NeighbourIndices<Radius> down(i);
      results[i][0] =
          functor(neighbourhood<false>(source<Index>(sources), across, top, down, i, loaded.pack + i)...);
    }
    return results;
  }

  template <class Source>
  KOPIX_INLINE static const std::byte* first_row(const Source& from, const Across& across, int top) {
    return from.data + across.at[channel_axis] * from.strides[channel_axis] + top * from.strides[row_axis];
  }

  /// That of the sliver's result number `result`. The indices in `down` count from row `top`.
  template <bool AtEdge, class Source, class Loaded>
  KOPIX_INLINE static auto neighbourhood(const Source& from, const Across& across, int top,
                                         const NeighbourIndices<Radius>& down, int result,
                                         [[maybe_unused]] Loaded loaded) {
    using Neighbourhood = typename Source::template Neighbourhood<IsVolume, Radius>;
    using Reader = typename Neighbourhood::Reader;
    const std::int64_t row = across.at[row_axis] + result;
    const std::int64_t col = across.at[col_axis];
    Reader reader{
        first_row(from, across, top),
        across.frames.offsets(from.strides[frame_axis], AtEdge),
        down.offsets(from.strides[row_axis], AtEdge),
        across.cols.offsets(from.strides[col_axis], AtEdge),
        from.constant,
        Transposed,
        {across.at[frame_axis], Transposed ? col : row, Transposed ? row : col, across.at[channel_axis]},
        {},
        !AtEdge};
    if constexpr (!AtEdge) {
      KOPIX_UNROLL
      for (int i = 0; i <= 2 * Radius; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j <= 2 * Reader::loaded_radius; ++j) reader.loaded[i][j] = loaded[i][j];
      }
    }
    return Neighbourhood(reader);
  }
};

inline PerAxis neighbourhood_size(bool is_volume, std::int64_t radius) {
  const std::int64_t side = 2 * radius + 1;
  return {is_volume ? side : 1, side, side, 1};
}

/// destination = functor(neighbourhoods...), with a spec for each source. `Transposed` says that the specs
/// have their rows and columns swapped, which the functor must not notice.
template <bool IsVolume, int Radius, bool Transposed, class Destination, class... Sources, class Exec,
          class Functor, std::size_t... Index>
void run_neighbourhoods(const Exec& exec, const std::array<WindowSpec, sizeof...(Sources)>& specs,
                        const Functor& functor, std::index_sequence<Index...> /*sources*/) {
  using Slivers = NeighbourhoodSlivers<Exec, IsVolume, Radius, Transposed, Destination, Functor,
                                       std::index_sequence<Index...>, Sources...>;
  const WindowSpec& spec = specs[0];
  if (spec.destination.empty()) return;
  Patch patch(sliver_grid(spec.destination, Slivers::rows), spec.source);
  if (IsVolume && is_gpu<Exec>) patch.widen_for_volume(6);
  run_patches(exec, spec.operation, spec.destination, patch,
              Slivers{WindowPlaces(spec), {{Sources(specs[Index])}...}, functor});
}

}  // namespace kopix::detail
