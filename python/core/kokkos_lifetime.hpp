#pragma once

#include <optional>
#include <string>

namespace kopix::python {

/// Kokkos's name of its default execution space, such as "OpenMP" or "Cuda".
std::string default_space_name();

/// Starts Kokkos on that GPU, or on the thread's current one, and gives the GPU's number. Throws if there is
/// none.
int start_kokkos(std::optional<int> gpu);
void end_kokkos();

/// Makes kopix's GPU the thread's current one, since the default stream belongs to that, and later puts the
/// caller's back.
class KeptGpu {
 public:
  explicit KeptGpu(std::optional<int> own);
  KeptGpu(const KeptGpu&) = delete;
  KeptGpu& operator=(const KeptGpu&) = delete;
  ~KeptGpu();

 private:
  std::optional<int> m_gpu;
};

}  // namespace kopix::python
