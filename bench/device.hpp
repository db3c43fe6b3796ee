#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "job.hpp"

// What the benchmarks need of the default execution space.

namespace bench {

/// Runs `body` while Kokkos is initialised.
int with_kokkos(int& argc, char** argv, const std::function<int()>& body);

bool on_gpu();
int host_threads();
std::string device_name();
std::string kokkos_version();
/// 13010 stands for 13.1. It is 0 in a build without CUDA.
int cuda_version();

/// The mean of `calls` calls back to back, by the device's clock.
double seconds_per_call(const Call& call, int calls);

/// Bytes read plus bytes written per second by a 256 MiB copy within the device's memory.
double copy_rate();

enum class Values : std::uint8_t {
  /// Evenly spread between `low` and `high`, but integers take their whole range.
  full_range,
  /// Integers too lie between `low` and `high`.
  bounded,
  /// As full_range, and one float in a hundred is NaN.
  with_nan,
  /// A narrow Cauchy distribution midway between `low` and `high`, cut off at both.
  heavy_tailed,
};

Region randomise(const Region& image, double low = 0.0, double high = 1.0,
                 Values values = Values::full_range);

template <class Picture>
Region randomised(const Picture& picture, double low = 0.0, double high = 1.0,
                  Values values = Values::full_range) {
  return randomise(region_of(picture), low, high, values);
}

/// One copy of as many bytes as the source has pixels for, whatever the layouts.
Call flat_copy(const Region& source, const Region& destination);
/// Two such copies, each on a stream of its own.
Call flat_copies_at_once(const std::array<Region, 2>& sources, const std::array<Region, 2>& destinations);
/// cudaMemcpy2D of one frame with one channel.
Call pitched_copy(const Region& source, const Region& destination);

struct HostCopy {
  std::shared_ptr<const void> memory;
  Region region;
};

/// Copies the memory that an image spans, gaps included.
HostCopy host_copy(const Region& image);

}  // namespace bench
