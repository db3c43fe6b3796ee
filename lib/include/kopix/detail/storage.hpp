#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include <kopix/detail/region.hpp>
#include <kopix/error.hpp>

namespace kopix::detail {

template <class MemorySpace>
struct Storage {
  Kokkos::View<std::byte*, MemorySpace> bytes;
  Region region;
};

/// Kokkos reports a failed allocation with an exception whose type differs between its versions.
template <class MemorySpace>
Kokkos::View<std::byte*, MemorySpace> allocate_bytes(std::string_view operation, const std::string& label,
                                                     std::size_t size) {
  try {
    return Kokkos::View<std::byte*, MemorySpace>(Kokkos::view_alloc(Kokkos::WithoutInitializing, label),
                                                 size);
  } catch (const std::exception&) {
    fail<OutOfMemory>(operation, "too little ", MemorySpace::name(), " memory for the ", size, " bytes of \"",
                      label, '"');
  }
}

}  // namespace kopix::detail

namespace kopix {

/// The memory that an Image of this type and shape takes, with its padding.
inline std::size_t image_bytes(ElementType type, const Shape& shape,
                               Channels channels = Channels::interleaved) {
  return static_cast<std::size_t>(shape.frames * detail::padded_strides(type, shape, channels).frame *
                                  size_of(type));
}

}  // namespace kopix

namespace kopix::detail {

template <class MemorySpace>
Storage<MemorySpace> allocate(const std::string& label, ElementType type, Shape shape, Channels channels) {
  if (shape.cols == missing_extent && shape.rows > 0) shape = {1, shape.frames, shape.rows, shape.channels};
  const auto bytes = allocate_bytes<MemorySpace>("Image", label, image_bytes(type, shape, channels));
  return {bytes, make_region(bytes.data(), type, shape, padded_strides(type, shape, channels))};
}

}  // namespace kopix::detail
