#include <doctest/doctest.h>

#include <string_view>

#include "fences.hpp"
#include "operations.hpp"

namespace testing {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
namespace tools = Kokkos::Tools::Experimental;

struct Kernel {
  std::string label;
  std::uint32_t instance;
};

struct Events {
  std::vector<Kernel> kernels;
  /// Allocations, releases, fences and deep copies.
  std::string forbidden;
};

/// What Kokkos Tools sees of a call.
Events watch(const std::function<void()>& call) {
  static Events events;
  events = {};
  const auto kernel = [](const char* label, std::uint32_t instance, std::uint64_t*) {
    events.kernels.push_back({label, instance});
  };
  const auto memory = [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
    // On CUDA, Kokkos reports an allocation of no bytes for every TeamPolicy that takes no global scratch.
    if (bytes == 0 && std::string_view(label).ends_with("TeamScratchMemory")) return;
    events.forbidden += std::string("memory for ") + label + "; ";
  };
  const tools::EventSet before = tools::get_callbacks();
  tools::set_begin_parallel_for_callback(kernel);
  tools::set_begin_parallel_reduce_callback(kernel);
  tools::set_begin_parallel_scan_callback(kernel);
  tools::set_allocate_data_callback(memory);
  tools::set_deallocate_data_callback(memory);
  tools::set_begin_fence_callback([](const char* label, std::uint32_t, std::uint64_t*) {
    if (!is_kokkos_own_fence(label)) events.forbidden += std::string(label) + "; ";
  });
  tools::set_begin_deep_copy_callback([](Kokkos::Tools::SpaceHandle, const char*, const void*,
                                         Kokkos::Tools::SpaceHandle, const char*, const void*,
                                         std::uint64_t) { events.forbidden += "deep copy; "; });
  call();
  tools::set_callbacks(before);
  return events;
}

}  // namespace

TEST_SUITE_BEGIN("manners");

TEST_CASE("the watch sees bad manners") {
  CHECK(!watch([] { Exec().fence("fence"); }).forbidden.empty());
  CHECK(!watch([] { const kopix::Image<float> image("image", {.rows = 2, .cols = 2}); }).forbidden.empty());
}

TEST_CASE("operations launch labelled kernels on the caller's instance, and do nothing else") {
  const Exec exec = Kokkos::Experimental::partition_space(Exec(), 1, 1)[1];
  const kopix::Image<float> result("result", {.rows = 70, .cols = 90});
  for (const Operation<Exec>& operation : all_operations(exec, result)) {
    INFO(operation.name);
    // Kokkos grows its own buffers on first use.
    operation.call(exec);
    kopix::fill(exec, result, -1);
    const Events events = watch([&] { operation.call(exec); });
    CHECK(events.forbidden == "");
    CHECK(!events.kernels.empty());
    for (const Kernel& kernel : events.kernels) {
      CHECK(kernel.label.starts_with("kopix::" + operation.name + (operation.name.empty() ? "" : "::")));
      CHECK(kernel.instance == tools::device_id(exec));
    }
    CHECK(pixels_unlike(exec, result, operation.expected, operation.relative_error) == 0);
  }
}

TEST_CASE("transfers between like layouts neither allocate nor wait") {
  const Exec exec = Kokkos::Experimental::partition_space(Exec(), 1, 1)[1];
  const kopix::Image<float> device("device", {.rows = 70, .cols = 90});
  const kopix::Image<float, Kokkos::SharedHostPinnedSpace> host("host", {.rows = 70, .cols = 200});
  host(3, 4) = 5;
  const Events events = watch([&] {
    kopix::upload(exec, host.roi(0, 1, 70, 90), device);
    kopix::download(exec, device, host.roi(0, 101, 70, 90));
  });
  exec.fence();
  CHECK(events.forbidden == "");
  CHECK(host(3, 104) == 5);
}

TEST_CASE("transfers from pinned memory neither allocate nor wait, whatever the layouts") {
  const Exec exec = Kokkos::Experimental::partition_space(Exec(), 1, 1)[1];
  const kopix::Image<float> device("device", {.rows = 70, .cols = 90});
  const kopix::Image<float, Kokkos::SharedHostPinnedSpace> host("host", {3, 90, 70});
  const kopix::Staging staging(4096);
  const auto round_trips = [&] {
    kopix::upload(exec, host.frame(0).transposed(), device);
    kopix::download(exec, device, host.frame(1).transposed(), staging);
    kopix::upload(exec, host.frame(1).rotated(90), device, staging);
    kopix::download(exec, device, host.frame(2).transposed());
  };
  round_trips();
  exec.fence();
  host(0, 3, 4, 0) = 5;
  const Events events = watch(round_trips);
  exec.fence();
  CHECK(events.forbidden == "");
  CHECK(host(2, 3, 65, 0) == 5);
}

TEST_SUITE_END();

}  // namespace testing
