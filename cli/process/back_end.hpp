#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

namespace kopix::cli {

/// Starts the GPU's driver on another thread, since that takes half a second.
std::future<void> wake_gpu();

/// Keeps Kokkos running. Throws Failure, where Kokkos might abort, if there is no usable GPU.
class BackEnd {
 public:
  explicit BackEnd(std::future<void> gpu);
  BackEnd(const BackEnd&) = delete;
  BackEnd& operator=(const BackEnd&) = delete;
  ~BackEnd();
};

/// Needs a BackEnd. Nothing, if that has no GPU.
std::optional<std::int64_t> free_on_gpu();

/// The labels of the kernels that `work` launches, as a profiler would see them.
std::vector<std::string> kernels_of(const std::function<void()>& work);

}  // namespace kopix::cli
