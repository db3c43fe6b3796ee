// Works in place on part of a cudaMallocPitch buffer, then hands that part to NPP on the same stream.

#include <npp.h>

#include <Kokkos_Core.hpp>
#include <iostream>
#include <memory>

#include <kopix/kopix.hpp>

namespace {

NppStreamContext npp_context(const Kokkos::Cuda& exec) {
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
  cudaStreamGetFlags(context.hStream, &context.nStreamFlags);
  return context;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::Cuda exec;
  constexpr int rows = 300;
  constexpr int cols = 501;
  float* pixels = nullptr;
  std::size_t pitch = 0;
  if (cudaMallocPitch(&pixels, &pitch, cols * sizeof(float), rows) != cudaSuccess) return 1;
  const std::unique_ptr<float, cudaError_t (*)(void*)> owner(pixels, cudaFree);

  const kopix::ImageView<float> frame(pixels, {.rows = rows, .cols = cols}, kopix::BytePitch(pitch));
  const kopix::ImageView<float> part = frame.roi(10, 33, 100, 200);
  kopix::fill(exec, frame, 4.0);
  kopix::convert(exec, part, part, {.scale = 2.0, .offset = 1.0});
  const NppStatus status = nppiSqrt_32f_C1IR_Ctx(part.data(), static_cast<int>(part.pitch().bytes()),
                                                 {200, 100}, npp_context(exec));

  const kopix::Image<float, Kokkos::HostSpace> result("result", frame.shape());
  kopix::download(exec, frame, result);
  exec.fence();
  std::cout << "inside " << result(10, 33) << ", outside " << result(10, 32) << '\n';
  return status == NPP_SUCCESS && Kokkos::abs(result(10, 33) - 3) < 1e-5F && result(10, 32) == 4 ? 0 : 1;
}
