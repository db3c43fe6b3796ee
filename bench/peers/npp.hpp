#pragma once

#include <nppi.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "job.hpp"

// What every call of NPP needs.

namespace bench {

inline NppStreamContext stream_context() {
  const Kokkos::Cuda exec;
  const cudaDeviceProp& device = exec.cuda_device_prop();
  NppStreamContext context{exec.cuda_stream(),
                           exec.cuda_device(),
                           device.multiProcessorCount,
                           device.maxThreadsPerMultiProcessor,
                           device.maxThreadsPerBlock,
                           device.sharedMemPerBlock,
                           device.major,
                           device.minor,
                           0,
                           0};
  if (cudaStreamGetFlags(context.hStream, &context.nStreamFlags) != cudaSuccess)
    throw std::runtime_error("no CUDA stream");
  return context;
}

inline void require(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP failed with status " + std::to_string(status));
}

/// An image as NPP takes it; LayoutLeft is its transpose.
template <class T>
struct Pitched {
  T* data;
  int step;
  NppiSize size;

  explicit Pitched(const Region& image, std::int64_t plane = 0)
      : data(reinterpret_cast<T*>(image.data) + plane * image.strides[3]),
        step(static_cast<int>(std::max(image.strides[1], image.strides[2]) * sizeof(T))),
        size{static_cast<int>(image.extents[2]), static_cast<int>(image.extents[1])} {}
};

template <class T>
Kokkos::View<T*> device_taps(const std::vector<double>& taps) {
  const Kokkos::View<T*> view("taps", taps.size());
  const auto host = Kokkos::create_mirror_view(view);
  std::copy(taps.begin(), taps.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

}  // namespace bench
