#include "cli/process/back_end.hpp"

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <utility>

#include <kopix/gpu.hpp>
#include <kopix/version.hpp>

#include "common/failure.hpp"

namespace kopix::cli {
namespace {

void require_gpu() {
  if (const std::optional<std::string> failure = try_gpu()) throw Failure(*failure);
}

}  // namespace

std::future<void> wake_gpu() {
  return std::async(gpu_back_end.empty() ? std::launch::deferred : std::launch::async, require_gpu);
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
  return free_gpu_bytes();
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
