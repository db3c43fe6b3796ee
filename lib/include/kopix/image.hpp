#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <kopix/detail/storage.hpp>
#include <kopix/image_view.hpp>

namespace kopix {

/// An ImageView that owns its pixels, with rows padded for aligned access. Copies share the pixels, as
/// copies of a Kokkos View do. Construction allocates, waits, and leaves the pixels unset; it throws Error
/// if there is too little memory. A shape of two numbers in braces is the rows and columns of one frame.
template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class Image : public ImageView<T, MemorySpace> {
  static_assert(!std::is_const_v<T>,
                "kopix: an Image is writable; convert it to an ImageView of const elements");

 public:
  Image() = default;

  Image(const std::string& label, const Shape& shape, Channels channels = Channels::interleaved)
    requires AnyElement<T>
      : Image(detail::allocate<MemorySpace>(label, element_type_of<T>, shape, channels), channels) {}

  Image(const std::string& label, ElementType type, const Shape& shape,
        Channels channels = Channels::interleaved)
    requires std::is_void_v<T>
      : Image(detail::allocate<MemorySpace>(label, type, shape, channels), channels) {}

  [[nodiscard]] ImageView<T, MemorySpace> view() const { return *this; }

  /// Bytes owned, padding included.
  [[nodiscard]] std::size_t bytes() const { return m_bytes.size(); }

  /// A new image with the same shape and pitch; no pixels are copied.
  template <class MirrorSpace = Kokkos::HostSpace>
  [[nodiscard]] Image<T, MirrorSpace> mirror() const {
    const std::string label = m_bytes.label() + "_mirror";
    if constexpr (std::is_void_v<T>) {
      return {label, this->type(), this->shape(), m_channels};
    } else {
      return {label, this->shape(), m_channels};
    }
  }

 private:
  Image(const detail::Storage<MemorySpace>& storage, Channels channels)
      : ImageView<T, MemorySpace>(storage.region), m_bytes(storage.bytes), m_channels(channels) {}

  Kokkos::View<std::byte*, MemorySpace> m_bytes;
  Channels m_channels = Channels::interleaved;
};

}  // namespace kopix
