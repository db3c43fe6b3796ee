#include <doctest/doctest.h>

#include "operations.hpp"

namespace testing {

using Exec = Kokkos::DefaultExecutionSpace;

TEST_SUITE_BEGIN("spaces");

TEST_CASE("two instances with different taps never disturb each other") {
  const auto instances = Kokkos::Experimental::partition_space(Exec(), 1, 1);
  const std::int64_t side = Exec().concurrency() > 1000 ? 2048 : 64;
  constexpr int rounds = 40;
  const kopix::Image<float> tens("tens", {.rows = side, .cols = side});
  const kopix::Image<float> same("same", {rounds, side, side});
  const kopix::Image<float> tripled("tripled", same.shape());
  kopix::fill(Exec(), tens, 10);
  Kokkos::fence();
  for (int round = 0; round < rounds; ++round) {
    kopix::filter(instances[0], tens, same.frame(round), {.horizontal = {0, 1, 0}});
    kopix::filter(instances[1], tens, tripled.frame(round), {.horizontal = {1, 1, 1}});
  }
  for (int round = 0; round < rounds; ++round) {
    CHECK(pixels_unlike(instances[0], same.frame(round), 10) == 0);
    CHECK(pixels_unlike(instances[1], tripled.frame(round), 30) == 0);
  }
}

#if KOPIX_HOST_KERNELS
TEST_CASE("host images work on the host execution space") {
  const Kokkos::DefaultHostExecutionSpace host;
  const Kokkos::View<float**, Kokkos::HostSpace> result("result", 70, 90);
  for (const auto& operation : all_operations(host, kopix::image(result))) {
    INFO(operation.name);
    kopix::fill(host, result, -1);
    operation.call(host);
    CHECK(pixels_unlike(host, kopix::image(result), operation.expected, operation.relative_error) == 0);
  }
}
#endif

#ifdef KOPIX_GPU
namespace {

/// Runs `calls` once to warm up, then records them. Capture fails if they wait or use another stream.
KOPIX_GPU(GraphExec_t) record(const Exec& exec, const std::function<void()>& calls) {
  calls();
  exec.fence();
  KOPIX_GPU(Graph_t) graph = nullptr;
  KOPIX_GPU(GraphExec_t) replay = nullptr;
  REQUIRE(KOPIX_GPU(StreamBeginCapture)(kopix::detail::stream_of(exec), KOPIX_GPU(StreamCaptureModeGlobal)) ==
          KOPIX_GPU(Success));
  calls();
  REQUIRE(KOPIX_GPU(StreamEndCapture)(kopix::detail::stream_of(exec), &graph) == KOPIX_GPU(Success));
  REQUIRE(KOPIX_GPU(GraphInstantiateWithFlags)(&replay, graph, 0) == KOPIX_GPU(Success));
  CHECK(KOPIX_GPU(GraphDestroy)(graph) == KOPIX_GPU(Success));
  return replay;
}

}  // namespace

TEST_CASE("every operation replays from a graph") {
  const Exec exec = Kokkos::Experimental::partition_space(Exec(), 1, 1)[1];
  const kopix::Image<float> result("result", {.rows = 70, .cols = 90});
  for (const Operation<Exec>& operation : all_operations(exec, result)) {
    INFO(operation.name);
    const KOPIX_GPU(GraphExec_t) replay = record(exec, [&] { operation.call(exec); });
    kopix::fill(exec, result, -1);
    CHECK(KOPIX_GPU(GraphLaunch)(replay, kopix::detail::stream_of(exec)) == KOPIX_GPU(Success));
    CHECK(pixels_unlike(exec, result, operation.expected, operation.relative_error) == 0);
    CHECK(KOPIX_GPU(GraphExecDestroy)(replay) == KOPIX_GPU(Success));
  }
}

TEST_CASE("a chain replays from a graph on new pixels") {
  const Exec exec = Kokkos::Experimental::partition_space(Exec(), 1, 1)[1];
  const kopix::Image<std::uint16_t> raw("raw", {.rows = 300, .cols = 500});
  const kopix::Image<float> first("first", raw.shape());
  const kopix::Image<float> second("second", raw.shape());
  const kopix::Image<std::uint16_t, Kokkos::SharedHostPinnedSpace> input("input", raw.shape());
  const kopix::Image<float, Kokkos::SharedHostPinnedSpace> output("output", raw.shape());
  // The flat download carries the padding along, and initcheck reports it unless it is set.
  const kopix::Shape with_padding{.rows = second.rows(), .cols = second.strides().row};
  kopix::fill(exec, kopix::ImageView<float>(second.data(), with_padding), 0);
  const KOPIX_GPU(GraphExec_t) replay = record(exec, [&] {
    kopix::upload(exec, input, raw);
    kopix::convert(exec, raw, first, {.scale = 2});
    kopix::filter(exec, first, second, {.horizontal = {1, 2, 1}, .vertical = {1, 1}});
    kopix::subtract(exec, second, raw, second);
    kopix::download(exec, second, output);
  });
  for (const double counts : {3, 11}) {
    kopix::fill(exec, input, counts);
    CHECK(KOPIX_GPU(GraphLaunch)(replay, kopix::detail::stream_of(exec)) == KOPIX_GPU(Success));
    CHECK(pixels_unlike(exec, second, 15 * counts) == 0);
    CHECK(output(299, 499) == 15 * counts);
  }
  CHECK(KOPIX_GPU(GraphExecDestroy)(replay) == KOPIX_GPU(Success));
}
#endif

TEST_SUITE_END();

}  // namespace testing
