#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <kopix/image_view.hpp>

namespace kopix {
namespace detail {

/// Axis i of the View becomes image axis `Axes[i]`; the others have extent 1.
template <int... Axes, class View>
auto name_axes(const View& view) {
  static_assert(View::rank() == sizeof...(Axes),
                "kopix: the View's rank must equal the number of axes named");
  PerAxis extents{1, 1, 1, 1};
  PerAxis strides{};
  std::size_t position = 0;
  for (const int axis : {Axes...}) {
    extents[axis] = static_cast<std::int64_t>(view.extent(position));
    strides[axis] = static_cast<std::int64_t>(view.stride(position));
    ++position;
  }
  return ImageView<typename View::value_type, typename View::memory_space>(
      view.data(), Shape{extents[0], extents[1], extents[2], extents[3]},
      Strides{strides[0], strides[1], strides[2], strides[3]});
}

template <class DataType, int... Axes, class T, class MemorySpace>
auto strided_view(const char* operation, const ImageView<T, MemorySpace>& image) {
  const Region region = region_of(image);
  Kokkos::LayoutStride layout;
  std::size_t position = 0;
  for (const int axis : {Axes...}) {
    const bool stride_matters = region.extents[axis] > 1 && !region.empty();
    if (stride_matters && region.strides[axis] <= 0) {
      fail(operation, "a Kokkos View cannot hold a flipped or broadcast image (stride ", region.strides[axis],
           ")");
    }
    layout.dimension[position] = static_cast<std::size_t>(region.extents[axis]);
    layout.stride[position++] = static_cast<std::size_t>(std::max<std::int64_t>(region.strides[axis], 1));
  }
  return Kokkos::View<DataType, Kokkos::LayoutStride, MemorySpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>(
      image.data(), layout);
}

}  // namespace detail

/// A rank-2 View of any layout, as (row, column).
template <class View>
  requires Kokkos::is_view_v<View>
auto image(const View& view) {
  static_assert(View::rank() >= 2,
                "kopix: a View of rank 0 or 1 is not an image; make one row of it with "
                "kopix::ImageView<T>(view.data(), {.rows = 1, .cols = length})");
  static_assert(
      View::rank() <= 2,
      "kopix: only a rank-2 View is an image as it stands; name the axes of others with as_nhw, as_hwc, "
      "as_chw, as_nhwc or as_nchw");
  if constexpr (View::rank() == 2) {
    return detail::name_axes<detail::row_axis, detail::col_axis>(view);
  } else {
    // A stand-in, so that no further errors bury the one above.
    return ImageView<typename View::value_type, typename View::memory_space>();
  }
}

template <class T, class MemorySpace>
ImageView<T, MemorySpace> image(const ImageView<T, MemorySpace>& view) {
  return view;
}

// The letters name the View's indices in order: n frames, h rows, w columns, c channels.

template <class View>
auto as_nhw(const View& view) {
  return detail::name_axes<detail::frame_axis, detail::row_axis, detail::col_axis>(view);
}

template <class View>
auto as_hwc(const View& view) {
  return detail::name_axes<detail::row_axis, detail::col_axis, detail::channel_axis>(view);
}

template <class View>
auto as_chw(const View& view) {
  return detail::name_axes<detail::channel_axis, detail::row_axis, detail::col_axis>(view);
}

template <class View>
auto as_nhwc(const View& view) {
  return detail::name_axes<detail::frame_axis, detail::row_axis, detail::col_axis, detail::channel_axis>(
      view);
}

template <class View>
auto as_nchw(const View& view) {
  return detail::name_axes<detail::frame_axis, detail::channel_axis, detail::row_axis, detail::col_axis>(
      view);
}

/// An unmanaged LayoutStride View indexed (frame, row, column, channel). Flipped and broadcast images throw.
template <AnyElement T, class MemorySpace>
auto to_view(const ImageView<T, MemorySpace>& image) {
  return detail::strided_view<T****, detail::frame_axis, detail::row_axis, detail::col_axis,
                              detail::channel_axis>("to_view", image);
}

/// The same, indexed (row, column), for an image of one frame and one channel.
template <AnyElement T, class MemorySpace>
auto to_view_2d(const ImageView<T, MemorySpace>& image) {
  if (image.frames() != 1 || image.channels() != 1) {
    detail::fail("to_view_2d", "the image is ", image.shape(), "; pick one frame and one channel first");
  }
  return detail::strided_view<T**, detail::row_axis, detail::col_axis>("to_view_2d", image);
}

}  // namespace kopix
