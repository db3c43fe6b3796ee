#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cub/device/device_histogram.cuh>
#include <stdexcept>

#include "job.hpp"

namespace bench {

Call cub_histogram_call(const Region& source, std::span<std::uint32_t> counts) {
  const auto bins = static_cast<int>(counts.size());
  const auto run = [=](void* workspace, std::size_t& bytes) {
    const cudaError_t status = cub::DeviceHistogram::HistogramEven(
        workspace, bytes, reinterpret_cast<const std::uint16_t*>(source.data), counts.data(), bins + 1, 0,
        65536, static_cast<int>(source.shape().elements()), Kokkos::Cuda().cuda_stream());
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  };
  std::size_t needed = 0;
  run(nullptr, needed);
  return [=, workspace = Kokkos::View<std::byte*>("workspace", needed)] {
    std::size_t bytes = workspace.size();
    run(workspace.data(), bytes);
  };
}

}  // namespace bench
