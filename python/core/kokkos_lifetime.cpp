#include "python/core/kokkos_lifetime.hpp"

#include <Kokkos_Core.hpp>
#include <stdexcept>

#include <kopix/gpu.hpp>

namespace kopix::python {
namespace {

/// Another module that links the same shared Kokkos may have started it.
bool owns_kokkos = false;

}  // namespace

std::string default_space_name() {
  return Kokkos::DefaultExecutionSpace::name();
}

int start_kokkos(std::optional<int> gpu) {
  if (const std::optional<std::string> failure = try_gpu()) throw std::runtime_error(*failure);
  if (Kokkos::is_finalized())
    throw std::runtime_error("another module has ended the Kokkos that it shares with kopix");
  if (Kokkos::is_initialized()) return Kokkos::device_id();
  owns_kokkos = true;
  if (!gpu) gpu = current_gpu();
  // Kokkos's warnings are advice on thread binding.
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (gpu) settings.set_device_id(*gpu);
  Kokkos::initialize(settings);
  return gpu.value_or(0);
}

void end_kokkos() {
  if (owns_kokkos) Kokkos::finalize();
}

KeptGpu::KeptGpu(std::optional<int> own) : m_gpu(current_gpu()) {
  if (own) make_current_gpu(*own);
}

KeptGpu::~KeptGpu() {
  if (m_gpu != current_gpu()) make_current_gpu(m_gpu.value_or(0));
}

}  // namespace kopix::python
