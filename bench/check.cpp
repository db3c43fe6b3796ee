#include <algorithm>
#include <cmath>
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
    case Operation::median:
    case Operation::other:
      return job.expected(sources[0].region, at);
    case Operation::filter:
      break;
  }
  return reference::filter(sources[0].region, to, job.filter, at);
}

std::int64_t window_of(const Job& job) {
  const auto taps = [](const kopix::Numbers& axis) {
    return std::max<std::int64_t>(1, std::ssize(axis.values()));
  };
  return job.window * taps(job.filter.horizontal) * taps(job.filter.vertical);
}

/// How far a result may be from the reference's.
struct Leeway {
  /// So many rows and columns at each edge are not checked.
  std::int64_t margin = 0;
  double absolute = 0;
  double relative = 0;

  [[nodiscard]] reference::Expected widen(const reference::Expected& expected) const {
    if (!std::isfinite(expected.low)) return expected;
    const double error = absolute + relative * std::abs(expected.low);
    return {expected.low - error, expected.high + error};
  }
};

Leeway leeway_for_peers(const Job& job) {
  // Wider than any window that a peer is given.
  constexpr std::int64_t margin = 32;
  if (job.operation == Operation::copy) return {};
  if (job.operation == Operation::median) return {margin};
  const bool has_border = job.operation == Operation::resize || window_of(job) > 1;
  if (is_integer(job.destination.type)) return {has_border ? margin : 0, 1};
  return {has_border ? margin : 0, 1e-5, 1e-5};
}

Region checked_part(const Job& job, const Region& image) {
  if (job.checked_slices == 0) return image;
  const int axis = job.destination.extents[0] > 1 ? kopix::detail::frame_axis : kopix::detail::row_axis;
  const std::int64_t count = std::min(job.checked_slices, image.extents[axis]);
  return image.sliced(axis, image.extents[axis] - count, count);
}

void check_pixels(const Job& job, const Call& call, std::int64_t pixels, const Leeway& leeway) {
  std::vector<HostCopy> sources(job.sources.size());
  std::ranges::transform(job.sources, sources.begin(),
                         [&](const Region& source) { return host_copy(checked_part(job, source)); });
  call();
  const HostCopy result = host_copy(checked_part(job, job.destination));

  std::mt19937_64 engine(job.sources.size());
  const auto index = [&](std::int64_t whole_extent, std::int64_t margin = 0) {
    const auto draw = [&](std::int64_t count) {
      return std::uniform_int_distribution<std::int64_t>(0, count - 1)(engine);
    };
    const std::int64_t extent = whole_extent - 2 * margin;
    return margin + (draw(4) == 0 ? (draw(20) + 10 * (extent - 1)) % extent : draw(extent));
  };
  const kopix::Shape shape = result.region.shape();
  const std::int64_t affordable = std::clamp(pixels * 64 / window_of(job), pixels / 50, pixels);
  for (int sample = 0; sample < std::min(shape.elements(), affordable); ++sample) {
    const Position at{index(shape.frames), index(shape.rows, leeway.margin), index(shape.cols, leeway.margin),
                      index(shape.channels)};
    const reference::Expected expected = expected_at(job, sources, at);
    const double found = reference::get(result.region, at);
    if (!leeway.widen(expected).admits(found)) {
      std::ostringstream message;
      message << "wrong pixel at " << at << ": " << found << " for " << expected.low;
      throw std::runtime_error(message.str());
    }
  }
}

}  // namespace

void check_job(const Job& job, std::int64_t pixels) {
  if (!job.check) return check_pixels(job, job.call, pixels, {});
  job.call();
  job.check();
}

void check_peer(const Job& job, const Peer& peer, std::int64_t pixels) {
  if (peer.only_copies || peer.check) {
    peer.call();
    if (peer.check) peer.check();
    return;
  }
  // Otherwise kopix's result would pass for the peer's.
  randomise(job.destination);
  check_pixels(job, peer.call, pixels, leeway_for_peers(job));
}

void require(bool is_right, const char* what) {
  if (!is_right) throw std::runtime_error(std::string("wrong ") + what);
}

}  // namespace bench
