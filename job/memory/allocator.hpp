#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "job/frames.hpp"
#include "job/part.hpp"
#include "job/ranks/ranks.hpp"

namespace kopix::job {

/// For a step that must know more of the stack before it can give its first pixel.
struct FirstLook {
  using Visit = std::function<void(const Frames& frames, const Part& part)>;

  /// Passes a range of frames through the earlier steps, and visits each block of them.
  std::function<void(const IndexRange& frames, const Visit& visit)> for_each_block;
  /// Drops all other frames from the job, of which this must be the only step, and one on frames. All ranks
  /// give the same list.
  std::function<void(const std::vector<std::int64_t>& frames)> keep_only;
};

/// What a step has when it is prepared for a run, and not only counted.
struct Device {
  Exec exec;
  const Ranks& ranks;
  FirstLook look = {};
  /// Whether a step on all frames gets them all at once, as a view that it must not change.
  bool holds_stack = false;
};

/// Memory that stays for the whole run, and the most that was in use at any time.
struct Footprint {
  std::int64_t kept = 0;
  std::int64_t peak = 0;

  /// Adds memory that is taken later.
  Footprint& operator+=(const Footprint& later) {
    peak = std::max(peak, kept + later.peak);
    kept += later.kept;
    return *this;
  }
};

/// Hands out images and plans, and adds up their memory. One that only counts hands out empty ones, so the
/// code that allocates memory is also the code that predicts it.
class Allocator {
 public:
  /// Without a device it only counts.
  explicit Allocator(const Device* device) : m_device(device) {}

  [[nodiscard]] const Footprint& footprint() const { return m_footprint; }

  /// Calls work(device), unless this only counts.
  template <class Work>
  void on_device(const Work& work) const {
    if (m_device != nullptr) work(*m_device);
  }

  /// For memory that something else allocates, such as a reader.
  void count(std::int64_t bytes) { m_footprint += {bytes, bytes}; }

  /// Gives the result of make(device), which takes `bytes`.
  template <class Make>
  [[nodiscard]] auto hold(std::size_t bytes, const Make& make) {
    using Held = const decltype(make(*m_device));
    count(static_cast<std::int64_t>(bytes));
    return m_device == nullptr ? nullptr : std::make_shared<Held>(make(*m_device));
  }

  [[nodiscard]] OwnedFrames image(const std::string& label, ElementType type, const Shape& shape) {
    count(static_cast<std::int64_t>(image_bytes(type, shape)));
    return m_device == nullptr ? OwnedFrames() : OwnedFrames(label, type, shape);
  }

  [[nodiscard]] Buffer buffer(const Path& of, std::int64_t bytes) {
    count(bytes);
    return m_device == nullptr ? Buffer() : Buffer(of, bytes);
  }

  /// Values that the device computes. Their copy on the host is counted too.
  template <class Value>
  [[nodiscard]] DeviceValues<Value> values(const std::string& label, std::int64_t length) {
    count(2 * length * std::int64_t{sizeof(Value)});
    return m_device == nullptr ? DeviceValues<Value>() : DeviceValues<Value>(label, length);
  }

  /// For a plan whose constructor and whose workspace_bytes take the same arguments.
  template <class Plan, class... Arguments>
  [[nodiscard]] std::shared_ptr<const Plan> plan(const Arguments&... arguments) {
    return hold(Plan::workspace_bytes(arguments...),
                [&](const Device& device) { return Plan(device.exec, arguments...); });
  }

  /// Calls use(another allocator), whose memory must be free again when that returns. What this one hands out
  /// meanwhile counts as if it came first.
  template <class Use>
  void briefly(const Use& use) {
    Allocator brief(m_device);
    use(brief);
    m_footprint += {.peak = brief.footprint().peak};
  }

 private:
  const Device* m_device;
  Footprint m_footprint;
};

}  // namespace kopix::job
