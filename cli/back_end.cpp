#include "cli/back_end.hpp"

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <utility>

#include <kopix/version.hpp>

#include "common/failure.hpp"

namespace kopix::cli {
namespace {

void require_gpu() {
#ifdef KOKKOS_ENABLE_CUDA
  int devices = 0;
  cudaError_t status = cudaGetDeviceCount(&devices);
  // Makes a context, which fails on a full GPU. Among several, Kokkos has yet to choose.
  if (status == cudaSuccess && devices == 1) status = cudaSetDevice(0);
  if (status == cudaErrorMemoryAllocation) throw Failure("too little GPU memory is free to start");
  if (status != cudaSuccess) {
    throw Failure(
        text("this kopix was built for CUDA, but finds no usable GPU: ", cudaGetErrorString(status)));
  }
#endif
}

}  // namespace

std::future<void> wake_gpu() {
  return std::async(built_for_cuda ? std::launch::async : std::launch::deferred, require_gpu);
}

BackEnd::BackEnd(std::future<void> gpu) {
  gpu.get();
  // Kokkos gives a machine's ranks its GPUs in turn. Its warnings are advice on thread binding.
  Kokkos::initialize(Kokkos::InitializationSettings().set_disable_warnings(true));
}

BackEnd::~BackEnd() {
  Kokkos::finalize();
}

std::optional<std::int64_t> free_on_gpu() {
#ifdef KOKKOS_ENABLE_CUDA
  std::size_t free = 0;
  std::size_t total = 0;
  if (cudaMemGetInfo(&free, &total) == cudaSuccess) return static_cast<std::int64_t>(free);
#endif
  return std::nullopt;
}

std::vector<std::string> kernels_of(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  // A callback is a plain function.
  static std::vector<std::string> labels;
  const tools::EventSet before = tools::get_callbacks();
  tools::set_begin_parallel_for_callback([](const char* label, std::uint32_t /*instance*/,
                                            std::uint64_t* /*id*/) { labels.emplace_back(label); });
  work();
  tools::set_callbacks(before);
  return std::exchange(labels, {});
}

}  // namespace kopix::cli
