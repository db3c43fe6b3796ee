#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <kopix/detail/region.hpp>
#include <kopix/options/convert.hpp>
#include <kopix/options/filter.hpp>
#include <kopix/options/reduce.hpp>

#include "reference.hpp"

namespace bench {

using kopix::ElementType;
using kopix::detail::Region;

/// Enqueues one call. An empty one means that a peer has nothing for this job.
using Call = std::function<void()>;

enum class Operation : std::uint8_t {
  convert,
  subtract,
  correct,
  filter,
  copy,
  pipeline,
  resize,
  median,
  other
};

struct Peer {
  std::string name;
  Call call;
  /// Throws if the result of a call is wrong. Without one, the peer must write the job's own destination.
  std::function<void()> check = {};
  /// It only moves as many bytes as the job, so it has no result to check.
  bool only_copies = false;
};

/// One call of kopix, and enough about it for a reference to check it and for peers to repeat it.
struct Job {
  Operation operation = Operation::convert;
  std::vector<Region> sources;
  Region destination;
  kopix::ConvertOptions convert = {};
  kopix::FilterOptions filter = {};
  /// For a copy, the source's channel for each of the destination's; empty if they are the same.
  std::vector<std::int64_t> order = {};
  /// Holds the images too.
  Call call;
  /// If there is one, it takes the place of the other peers.
  Peer peer = {};
  /// Throws if the result is wrong. It stands in for `operation`, which the reference and the peers go by.
  std::function<void()> check = {};
  /// For resize, median and other operations, a pixel of the result, from the source on the host.
  std::function<reference::Expected(const Region&, const reference::Position&)> expected = {};
  /// How many of the source's values `expected` reads for one pixel.
  std::int64_t window = 1;
  /// If not 0, only so many of the last frames are checked, or of the last rows if the result is one frame.
  std::int64_t checked_slices = 0;
  /// The share of the sources' bytes that the result depends on.
  double share_read = 1;
};

/// Runs the job once, and throws unless its result is right. Of `pixels` random ones, many lie near the
/// edges. Large windows get fewer, since the reference is slow.
void check_job(const Job& job, std::int64_t pixels);
/// The same for a peer, which may round differently, and whose borders are its own.
void check_peer(const Job& job, const Peer& peer, std::int64_t pixels);
void require(bool is_right, const char* what);

/// How much time a case may take.
struct Effort {
  int samples = 20;
  double sample_seconds = 0.005;
  std::int64_t checked_pixels = 20'000;
};

/// For series of hundreds of cases.
inline constexpr Effort brief{.samples = 3, .sample_seconds = 0.001, .checked_pixels = 100};

struct Case {
  std::string name;
  std::function<Job()> make;
  Effort effort = {};
  bool has_peers = true;
};

std::vector<Case> arithmetic_cases();
std::vector<Case> moving_cases();
/// With the series behind the plot in docs/performance.md, named squares/side.
std::vector<Case> fourier_cases();
std::vector<Case> stack_cases();
std::vector<Case> window_cases();
std::vector<Case> scan_cases();
/// The series behind docs/layout.md, named layout/question/series/value.
std::vector<Case> layout_cases();
/// Each operation on awkward images, named cliffs/operation/type/variation.
std::vector<Case> cliff_cases();

// Each peer is a build feature.
Peer npp_peer(const Job& job);
Call opencv_call(const Job& job);
Call mdrange_call(const Job& job);
/// For a gapless u16 image, over the whole range. Every CUDA build has it.
Call cub_histogram_call(const Region& source, std::span<std::uint32_t> counts);

/// The peers' filters take one frame, and keep its type.
inline bool is_one_frame_of_one_type(const Job& job) {
  return job.destination.extents[0] == 1 && job.sources[0].type == job.destination.type;
}

}  // namespace bench
