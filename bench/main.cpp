#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <stdexcept>

#include "device.hpp"
#include "job.hpp"

namespace bench {
namespace {

/// Each input read once, and each output written once.
double least_bytes(const Job& job) {
  const auto bytes = [](const Region& image) {
    return static_cast<double>(image.shape().elements() * size_of(image.type));
  };
  double total = bytes(job.destination);
  for (const Region& source : job.sources) total += bytes(source);
  return total;
}

void check(const Job& job) {
  if (!job.check) return check_pixels(job, 20'000);
  job.call();
  job.check();
}

/// Enough calls to hide the cost of reading the clock. Finding out is the warm-up.
int calls_per_sample(const Call& call) {
  constexpr double sample_seconds = 0.005;
  call();
  return std::clamp(static_cast<int>(sample_seconds / seconds_per_call(call, 2)), 1, 1000);
}

double median_seconds(const Call& call) {
  const int calls = calls_per_sample(call);
  std::array<double, 5> seconds{};
  for (double& time : seconds) time = seconds_per_call(call, calls);
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

/// The library of the platform, if it was built in and has this operation.
Call library_peer([[maybe_unused]] const Job& job) {
#if defined(KOPIX_WITH_NPP)
  return npp_call(job);
#elif defined(KOPIX_WITH_OPENCV)
  return opencv_call(job);
#else
  return {};
#endif
}

void measure(benchmark::State& state, const Case& measured) {
  const Job job = measured.make();
  check(job);
  const int calls = calls_per_sample(job.call);
  double total = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const double seconds = seconds_per_call(job.call, calls);
    state.SetIterationTime(seconds);
    total += seconds;
  }
  const double seconds = total / static_cast<double>(state.iterations());
  const double rate = least_bytes(job) / seconds;
  static const double copy = copy_rate();
  state.counters["GB_per_s"] = rate / 1e9;
  state.counters["of_copy"] = rate / copy;
  const auto compare = [&](const Peer& peer) {
    state.counters["vs_peer"] = median_seconds(peer.call) / seconds;
    state.SetLabel("peer: " + peer.name);
  };
  if (job.peer.call) return compare(job.peer);
  if (job.check || job.operation == Operation::other) return;
#ifdef KOPIX_WITH_MDRANGE
  if (const Call plain = mdrange_call(job)) {
    compare({"MDRangePolicy", plain});
    state.counters["vs_mdrange"] = state.counters["vs_peer"];
  }
#endif
  if (const Call call = library_peer(job)) compare({on_gpu() ? "NPP" : "OpenCV", call});
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& group :
       {arithmetic_cases(), moving_cases(), fourier_cases(), stack_cases(), layout_cases(), cliff_cases()}) {
    cases.insert(cases.end(), group.begin(), group.end());
  }
  return cases;
}

int run_benchmarks(int argc, char** argv) {
  benchmark::SetBenchmarkFilter("-layout/|squares/|cliffs/");
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("device", device_name());
  bool failed = false;
  for (const Case& each : all_cases()) {
    const auto run = [each, &failed](benchmark::State& state) {
      try {
        measure(state, each);
      } catch (const std::exception& error) {
        failed = true;
        state.SkipWithError(error.what());
      }
    };
    // Figures from a CPU must never pass for a GPU's.
    const std::string name = on_gpu() ? each.name : "cpu_" + each.name;
    benchmark::RegisterBenchmark(name.c_str(), run)
        ->UseManualTime()
        ->Iterations(each.samples)
        ->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::with_kokkos(argc, argv, [&] { return bench::run_benchmarks(argc, argv); });
}
