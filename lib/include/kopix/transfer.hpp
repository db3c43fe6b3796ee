#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <span>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/transfer_room.hpp>
#include <kopix/image.hpp>

// Transfers move any region between host memory and the execution space's memory, in order with the other
// work on that instance. Fence it before reading a downloaded image or changing an uploaded one.
//
// With pinned memory they never wait. Other memory whose layout is unlike the GPU's side is rearranged on the
// host, through a buffer of 4 MiB, and the call waits. Two Images of one pitch move as one flat copy.

namespace kopix {

/// Memory on the device through which a transfer may pass, a piece at a time. Short rows and unlike layouts
/// then cross the bus as flat copies. Construction allocates and waits; copies share the memory. Calls that
/// share it must not run at the same time.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class Staging {
 public:
  static constexpr std::size_t min_bytes = 4096;

  explicit Staging(std::size_t bytes = std::size_t{32} << 20U) {
    if (bytes < min_bytes)
      detail::fail("Staging", "the size is ", bytes, " bytes, but must be at least ", min_bytes);
    m_bytes = detail::allocate_bytes<MemorySpace>("Staging", "kopix::Staging", bytes);
  }

  [[nodiscard]] std::size_t bytes() const { return m_bytes.size(); }

 private:
  friend std::span<std::byte> memory_of(const Staging& staging) {
    return {staging.m_bytes.data(), staging.bytes()};
  }

  Kokkos::View<std::byte*, MemorySpace> m_bytes;
};

namespace detail {

template <class Exec>
void run_transfer(const Exec& exec, Direction direction, const Region& source, const Region& destination,
                  const TransferRoom& room);

template <class Argument>
inline constexpr bool owns_gaps = false;
template <class T, class MemorySpace>
inline constexpr bool owns_gaps<Image<T, MemorySpace>> = true;

template <class Exec, class Source, class Destination>
void upload_through(std::span<std::byte> staging, const Exec& exec, const Source& host_source,
                    const Destination& destination) {
  static_assert(same_elements<Source, Destination>,
                "kopix: upload needs the same element type on both sides");
  run_transfer(precompiled(exec), Direction::upload,
               any_readable<Kokkos::DefaultHostExecutionSpace>(host_source),
               any_writable<Exec, holds_bool<Source>>(destination),
               {owns_gaps<Source> && owns_gaps<Destination>, staging});
}

template <class Exec, class Source, class Destination>
void download_through(std::span<std::byte> staging, const Exec& exec, const Source& source,
                      const Destination& host_destination) {
  static_assert(same_elements<Source, Destination>,
                "kopix: download needs the same element type on both sides");
  run_transfer(precompiled(exec), Direction::download, any_readable<Exec>(source),
               any_writable<Kokkos::DefaultHostExecutionSpace, holds_bool<Source>>(host_destination),
               {owns_gaps<Source> && owns_gaps<Destination>, staging});
}

}  // namespace detail

template <class Exec, class Source, class Destination>
void upload(const Exec& exec, const Source& host_source, const Destination& destination) {
  detail::upload_through({}, exec, host_source, destination);
}

template <class Exec, class Source, class Destination>
void upload(const Exec& exec, const Source& host_source, const Destination& destination,
            const Staging<typename Exec::memory_space>& staging) {
  detail::upload_through(memory_of(staging), exec, host_source, destination);
}

template <class Exec, class Source, class Destination>
void download(const Exec& exec, const Source& source, const Destination& host_destination) {
  detail::download_through({}, exec, source, host_destination);
}

template <class Exec, class Source, class Destination>
void download(const Exec& exec, const Source& source, const Destination& host_destination,
              const Staging<typename Exec::memory_space>& staging) {
  detail::download_through(memory_of(staging), exec, source, host_destination);
}

}  // namespace kopix
