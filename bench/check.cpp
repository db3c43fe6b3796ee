#include <algorithm>
#include <random>
#include <sstream>
#include <stdexcept>

#include "device.hpp"
#include "job.hpp"
#include "reference.hpp"

namespace bench {
namespace {

using reference::Position;

reference::Expected expected_at(const Job& job, const std::vector<HostCopy>& sources, const Position& at) {
  const ElementType to = job.destination.type;
  switch (job.operation) {
    case Operation::convert:
      return reference::convert(sources[0].region, to, job.convert, at);
    case Operation::subtract:
      return reference::arithmetic('-', sources[0].region, sources[1].region, to, at);
    case Operation::correct:
      return reference::correct(sources[0].region, sources[1].region, sources[2].region, to, 0.0, at);
    case Operation::copy: {
      Position from = at;
      if (!job.order.empty()) from.channel = job.order.at(static_cast<std::size_t>(at.channel));
      return reference::exactly(reference::get(sources[0].region, from));
    }
    case Operation::pipeline:
      return reference::pipeline({sources[0].region, sources[1].region, sources[2].region}, to,
                                 {.filter = job.filter, .scale = job.convert.scale}, at);
    case Operation::resize:
    case Operation::other:
      return job.expected(sources[0].region, at);
    case Operation::filter:
      break;
  }
  return reference::filter(sources[0].region, to, job.filter, at);
}

}  // namespace

void check_pixels(const Job& job, std::int64_t samples) {
  std::vector<HostCopy> sources(job.sources.size());
  std::ranges::transform(job.sources, sources.begin(), host_copy);
  job.call();
  const HostCopy result = host_copy(job.destination);

  std::mt19937_64 engine(job.sources.size());
  const auto index = [&](std::int64_t extent) {
    const auto draw = [&](std::int64_t count) {
      return std::uniform_int_distribution<std::int64_t>(0, count - 1)(engine);
    };
    return draw(4) == 0 ? (draw(20) + 10 * (extent - 1)) % extent : draw(extent);
  };
  const kopix::Shape shape = job.destination.shape();
  for (int sample = 0; sample < std::min(shape.elements(), samples); ++sample) {
    const Position at{index(shape.frames), index(shape.rows), index(shape.cols), index(shape.channels)};
    if (!expected_at(job, sources, at).admits(reference::get(result.region, at))) {
      std::ostringstream message;
      message << "wrong pixel at " << at;
      throw std::runtime_error(message.str());
    }
  }
}

void require(bool is_right, const char* what) {
  if (!is_right) throw std::runtime_error(std::string("wrong ") + what);
}

}  // namespace bench
