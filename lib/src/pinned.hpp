#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>

#include <kopix/detail/config.hpp>

namespace kopix::detail {

/// The address at which a GPU's kernels reach a byte of the host's memory; null unless it is pinned.
inline std::byte* mapped_address([[maybe_unused]] const std::byte* address) {
#if KOPIX_KOKKOS_CUDA
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) static_cast<void>(cudaGetLastError());
  if (attributes.type == cudaMemoryTypeHost) return static_cast<std::byte*>(attributes.devicePointer);
#endif
  return nullptr;
}

}  // namespace kopix::detail
