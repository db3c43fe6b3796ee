#pragma once

#include <cstdint>
#include <functional>
#include <memory>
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

enum class Operation : std::uint8_t { convert, subtract, correct, filter, copy, pipeline, resize, other };

struct Peer {
  std::string name;
  Call call;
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
  /// For resize and other operations, a pixel of the result, from the source on the host.
  std::function<reference::Expected(const Region&, const reference::Position&)> expected = {};
};

/// Runs the job once, and throws unless random pixels, many of them near the edges, are the reference's.
void check_pixels(const Job& job, std::int64_t samples);
void require(bool is_right, const char* what);

struct Case {
  std::string name;
  std::function<Job()> make;
  int samples = 20;
};

std::vector<Case> arithmetic_cases();
std::vector<Case> moving_cases();
/// With the series behind the plot in docs/performance.md, named squares/side.
std::vector<Case> fourier_cases();
std::vector<Case> stack_cases();
/// The series behind docs/layout.md, named layout/question/series/value.
std::vector<Case> layout_cases();
/// Each operation on awkward images, named cliffs/operation/type/variation.
std::vector<Case> cliff_cases();

// Each peer is a build feature.
Call npp_call(const Job& job);
Call opencv_call(const Job& job);
Call mdrange_call(const Job& job);
/// For a gapless u16 image, over the whole range. Every CUDA build has it.
Call cub_histogram_call(const Region& source, int bins);

}  // namespace bench
