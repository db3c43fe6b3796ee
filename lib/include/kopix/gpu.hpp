#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <kopix/detail/backend/runtime.hpp>
#include <kopix/version.hpp>

namespace kopix {

/// Starts the GPU's driver, and returns why there is no usable GPU, if so. Call it before Kokkos::initialize,
/// which would abort instead. In a build without a GPU back end it does nothing.
inline std::optional<std::string> try_gpu() {
#ifdef KOPIX_GPU
  const detail::GpuStatus status = detail::start_driver();
  if (const char* const failure = detail::failure_of(status)) {
    if (detail::is_out_of_memory(status)) return "too little GPU memory is free to start";
    return "this kopix was built for " + std::string(gpu_back_end) + ", but finds no usable GPU: " + failure;
  }
#endif
  return std::nullopt;
}

/// The calling thread's current GPU; nothing if it has none.
inline std::optional<int> current_gpu() {
#ifdef KOPIX_GPU
  if (int gpu = 0; detail::failure_of(KOPIX_GPU(GetDevice)(&gpu)) == nullptr) return gpu;
#endif
  return std::nullopt;
}

inline void make_current_gpu([[maybe_unused]] int gpu) {
#ifdef KOPIX_GPU
  detail::failure_of(KOPIX_GPU(SetDevice)(gpu));
#endif
}

/// The bytes that are free on Kokkos's GPU; nothing if it has none.
inline std::optional<std::size_t> free_gpu_bytes() {
#ifdef KOPIX_GPU
  return detail::free_memory();
#else
  return std::nullopt;
#endif
}

}  // namespace kopix
