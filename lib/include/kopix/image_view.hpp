#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/kokkos_match.hpp>
#include <kopix/detail/region.hpp>
#include <kopix/element_type.hpp>
#include <kopix/error.hpp>
#include <kopix/shape.hpp>

namespace kopix {

/// A pointer, four extents (frames, rows, columns, channels) and four strides. It owns nothing.
///
/// T is an element type, const for a read-only view. With T = void the element type is a run-time value,
/// as it is for pixels read from a file. Accessors work in kernels; the methods that make views run on the
/// host, and throw Error if the result would leave this view.
template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class ImageView {
  static_assert(
      AnyElement<T> || std::is_void_v<T>,
      "kopix: the element type must be uint8_t, uint16_t, int16_t, uint32_t, int32_t, float or double, "
      "a Kokkos::complex of float or double, or bool");
  static_assert(Kokkos::is_memory_space_v<MemorySpace>,
                "kopix: the second argument of ImageView must be a Kokkos memory space");

 public:
  using value_type = T;
  using memory_space = MemorySpace;

  ImageView() = default;

  /// Gapless pixels in (frame, row, column, channel) order.
  ImageView(T* data, const Shape& shape)
    requires AnyElement<T>
      : ImageView(detail::make_dense_region(data, element_type_of<T>, shape)) {}

  /// Interleaved channels, with rows `pitch` apart and frames `shape.rows` rows apart.
  ImageView(T* data, const Shape& shape, BytePitch pitch)
    requires AnyElement<T>
      : ImageView(detail::make_pitched_region(data, element_type_of<T>, shape, pitch)) {}

  ImageView(T* data, const Shape& shape, const Strides& strides)
    requires AnyElement<T>
      : ImageView(detail::make_region(data, element_type_of<T>, shape, strides)) {}

  ImageView(T* data, ElementType type, const Shape& shape, const Strides& strides)
    requires std::is_void_v<T>
      : ImageView(detail::make_region(data, type, shape, strides)) {}

  /// Adds const, or makes the element type a run-time value.
  template <class Other>
    requires(!std::is_same_v<Other, T> && std::is_convertible_v<Other*, T*>)
  KOKKOS_FUNCTION ImageView(const ImageView<Other, MemorySpace>& other)
      : m_data(other.data()), m_shape(other.shape()), m_strides(other.strides()), m_type(other.type()) {}

  [[nodiscard]] KOKKOS_FUNCTION T* data() const { return m_data; }
  [[nodiscard]] KOKKOS_FUNCTION ElementType type() const { return m_type; }
  [[nodiscard]] KOKKOS_FUNCTION Shape shape() const { return m_shape; }
  [[nodiscard]] KOKKOS_FUNCTION Strides strides() const { return m_strides; }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t frames() const { return m_shape.frames; }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t rows() const { return m_shape.rows; }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t cols() const { return m_shape.cols; }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t channels() const { return m_shape.channels; }
  [[nodiscard]] bool empty() const { return m_shape.empty(); }
  [[nodiscard]] BytePitch pitch() const { return BytePitch(m_strides.row * size_of(m_type)); }

  KOKKOS_FUNCTION std::add_lvalue_reference_t<T> operator()(std::int64_t frame, std::int64_t row,
                                                            std::int64_t col, std::int64_t channel) const
    requires AnyElement<T>
  {
    return m_data[frame * m_strides.frame + row * m_strides.row + col * m_strides.col +
                  channel * m_strides.channel];
  }

  /// A pixel of the first frame and channel.
  KOKKOS_FUNCTION std::add_lvalue_reference_t<T> operator()(std::int64_t row, std::int64_t col) const
    requires AnyElement<T>
  {
    return (*this)(0, row, col, 0);
  }

  [[nodiscard]] ImageView roi(std::int64_t row, std::int64_t col, std::int64_t height,
                              std::int64_t width) const {
    return selected("roi", detail::row_axis, row, height).selected("roi", detail::col_axis, col, width);
  }
  [[nodiscard]] ImageView frame(std::int64_t index) const {
    return selected("frame", detail::frame_axis, index, 1);
  }
  [[nodiscard]] ImageView frame_range(std::int64_t first, std::int64_t count) const {
    return selected("frame_range", detail::frame_axis, first, count);
  }
  [[nodiscard]] ImageView channel(std::int64_t index) const {
    return selected("channel", detail::channel_axis, index, 1);
  }
  [[nodiscard]] ImageView channel_range(std::int64_t first, std::int64_t count) const {
    return selected("channel_range", detail::channel_axis, first, count);
  }

  [[nodiscard]] ImageView transposed() const {
    return ImageView(region_of(*this).swapped(detail::row_axis, detail::col_axis));
  }
  /// Frames and rows change places.
  [[nodiscard]] ImageView sinograms() const {
    return ImageView(region_of(*this).swapped(detail::frame_axis, detail::row_axis));
  }
  /// Left becomes right.
  [[nodiscard]] ImageView flipped_horizontally() const { return flipped(detail::col_axis); }
  /// Top becomes bottom.
  [[nodiscard]] ImageView flipped_vertically() const { return flipped(detail::row_axis); }
  /// Anticlockwise, with row 0 at the top, by a multiple of 90 degrees.
  [[nodiscard]] ImageView rotated(std::int64_t degrees) const {
    return ImageView(detail::rotated(region_of(*this), degrees));
  }
  /// RGB becomes BGR.
  [[nodiscard]] ImageView flipped_channels() const { return flipped(detail::channel_axis); }

  /// Every `row_step`-th row and `col_step`-th column, from the first.
  [[nodiscard]] ImageView stepped(std::int64_t row_step, std::int64_t col_step) const {
    const detail::Region rows = detail::every_nth(region_of(*this), detail::row_axis, row_step);
    return ImageView(detail::every_nth(rows, detail::col_axis, col_step));
  }

  /// Repeats axes of extent 1 to fill `shape`, for use as a source.
  [[nodiscard]] ImageView broadcast_to(const Shape& shape) const {
    return ImageView(detail::broadcast(region_of(*this), shape));
  }

  /// The parts of complex elements, as real images. Throws Error if a run-time type is real.
  [[nodiscard]] auto real() const { return part("real", 0); }
  [[nodiscard]] auto imag() const { return part("imag", 1); }

  /// The typed view of a run-time-typed one. Throws Error if it holds another type.
  template <AnyElement Typed>
    requires std::is_void_v<T>
  [[nodiscard]] auto as() const {
    if (m_type != element_type_of<Typed>) {
      detail::fail("as", "the view holds ", m_type, ", not ", element_type_of<Typed>);
    }
    using Value = std::conditional_t<std::is_const_v<T>, const Typed, Typed>;
    return ImageView<Value, MemorySpace>(static_cast<Value*>(m_data), m_shape, m_strides);
  }

 protected:
  explicit ImageView(const detail::Region& region)
      : m_data(reinterpret_cast<T*>(region.data)),
        m_shape(region.shape()),
        m_strides{region.strides[0], region.strides[1], region.strides[2], region.strides[3]},
        m_type(region.type) {}

 private:
  friend detail::Region region_of(const ImageView& view) {
    // A Region has no const form; the public functions never pass a const view as a destination.
    return {static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(view.m_data))), view.m_type,
            detail::per_axis(view.m_shape), detail::per_axis(view.m_strides)};
  }

  [[nodiscard]] ImageView selected(const char* operation, int axis, std::int64_t first,
                                   std::int64_t count) const {
    return ImageView(detail::select(operation, region_of(*this), axis, first, count));
  }
  [[nodiscard]] ImageView flipped(int axis) const { return ImageView(region_of(*this).flipped(axis)); }

  [[nodiscard]] auto part(const char* operation, int index) const {
    static_assert(!Element<detail::AsNumber<T>>, "kopix: only a complex image has real and imaginary parts");
    if (!is_complex(m_type)) detail::fail(operation, "the view holds ", m_type, ", which is not complex");
    using Real = std::conditional_t<std::is_same_v<const T, const Kokkos::complex<float>>, float,
                                    std::conditional_t<std::is_void_v<T>, void, double>>;
    return ImageView<std::conditional_t<std::is_const_v<T>, const Real, Real>, MemorySpace>(
        detail::complex_part(region_of(*this), index));
  }

  template <class, class>
  friend class ImageView;

  static constexpr ElementType default_type =
      element_type_of<std::conditional_t<AnyElement<T>, T, std::uint8_t>>;

  T* m_data = nullptr;
  Shape m_shape;
  Strides m_strides;
  ElementType m_type = default_type;
};

}  // namespace kopix
