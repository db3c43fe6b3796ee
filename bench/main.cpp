#include <benchmark/benchmark.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "device.hpp"
#include "job.hpp"

namespace bench {
namespace {

/// Each input read once, and each output written once.
double least_bytes(const Job& job) {
  const auto bytes = [](const Region& image) {
    return static_cast<double>(image.shape().elements() * size_of(image.type));
  };
  double read = 0;
  for (const Region& source : job.sources) read += bytes(source);
  return job.share_read * read + bytes(job.destination);
}

/// Enough calls to hide the cost of reading the clock. The check has made the first, cold call.
int calls_per_sample(const Call& call, const Effort& effort) {
  return std::clamp(static_cast<int>(effort.sample_seconds / seconds_per_call(call, 1)), 1, 1000);
}

double median_seconds(const Call& call, const Effort& effort) {
  const int calls = calls_per_sample(call, effort);
  std::vector<double> seconds(std::min(effort.samples, 5));
  for (double& time : seconds) time = seconds_per_call(call, calls);
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

/// The library of the platform, if it was built in and has this operation.
Peer library_peer([[maybe_unused]] const Job& job) {
#if defined(KOPIX_WITH_NPP)
  return npp_peer(job);
#elif defined(KOPIX_WITH_OPENCV)
  return {"OpenCV", opencv_call(job)};
#else
  return {};
#endif
}

Peer plain_peer([[maybe_unused]] const Job& job) {
#ifdef KOPIX_WITH_MDRANGE
  return {"plain Kokkos", mdrange_call(job)};
#else
  return {};
#endif
}

/// A peer that fails loses its own figure, and leaves kopix's. Returns whether none failed.
bool compare_with_peers(benchmark::State& state, const Case& measured, const Job& job, double seconds) {
  bool all_right = true;
  const auto compare = [&](const std::string& counter, Peer (*peer_of)(const Job&)) {
    try {
      const Peer peer = peer_of(job);
      if (!peer.call) return;
      check_peer(job, peer, measured.effort.checked_pixels / 10);
      state.counters[counter] = median_seconds(peer.call, measured.effort) / seconds;
      if (counter == "vs_peer") state.SetLabel("peer: " + peer.name);
    } catch (const std::exception& error) {
      std::cerr << measured.name << ": no " << counter << ", since the peer failed: " << error.what() << '\n';
      all_right = false;
    }
  };
  if (job.peer.call) {
    compare("vs_peer", [](const Job& with_peer) { return with_peer.peer; });
  } else if (!job.check) {
    compare("vs_plain", plain_peer);
    compare("vs_peer", library_peer);
  }
  return all_right;
}

/// Returns whether all peers gave right results, and throws if kopix did not.
bool measure(benchmark::State& state, const Case& measured) {
  const Job job = measured.make();
  check_job(job, measured.effort.checked_pixels);
  const int calls = calls_per_sample(job.call, measured.effort);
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
  return !measured.has_peers || compare_with_peers(state, measured, job, seconds);
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& group : {arithmetic_cases(), moving_cases(), fourier_cases(), stack_cases(),
                            window_cases(), scan_cases(), layout_cases(), cliff_cases()}) {
    cases.insert(cases.end(), group.begin(), group.end());
  }
  return cases;
}

int run_benchmarks(int argc, char** argv) {
  benchmark::SetBenchmarkFilter("-layout/|squares/|cliffs/");
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("device", device_name());
  benchmark::AddCustomContext("kokkos", kokkos_version());
  if (const int version = cuda_version(); version > 0)
    benchmark::AddCustomContext("cuda",
                                std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10));
  bool failed = false;
  for (const Case& each : all_cases()) {
    const auto run = [each, &failed](benchmark::State& state) {
      try {
        if (!measure(state, each)) failed = true;
      } catch (const std::exception& error) {
        failed = true;
        state.SkipWithError(error.what());
      }
    };
    // Figures from a CPU must never pass for a GPU's.
    const std::string name = on_gpu() ? each.name : "cpu_" + each.name;
    benchmark::RegisterBenchmark(name.c_str(), run)
        ->UseManualTime()
        ->Iterations(each.effort.samples)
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
