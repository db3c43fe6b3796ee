#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "job/blocks.hpp"
#include "job/job.hpp"

// What a step is given to prepare itself with, and what it gives back.

namespace kopix::cli {

/// A prepared step.
struct Operation {
  /// Takes a block of frames, and returns the result: `room`, or a view of the frames.
  std::function<Frames(const Exec& exec, const Frames& frames, const Frames& room)> run;
  /// For a step that leaves alpha out, but under which a copy of it would be wrong.
  std::function<void(const Exec& exec, const Frames& alpha, const Frames& result)> make_alpha = {};
};

/// The operation that calls fill(exec, frames, result).
template <class Fill>
Operation filling(const Fill& fill) {
  return {[fill](const Exec& exec, const Frames& frames, const Frames& room) {
    fill(exec, frames, room);
    return room;
  }};
}

/// For a step that must know the whole stack before it can give its first frame.
struct FirstLook {
  /// Calls its argument with each block of this rank's frames, as they reach the step.
  std::function<void(const std::function<void(const Frames&)>&)> for_each_block;
  std::function<void(std::span<std::int64_t>)> sum_over_ranks;
};

/// Hands out images and plans, and adds up their memory. One that only counts hands out empty ones, so the
/// code that allocates a step's memory is also the code that predicts it.
class Workspace {
 public:
  struct Device {
    Exec exec;
    FirstLook look;
  };

  /// Without a device it only counts.
  Workspace(const Stage& stage, const Shape& shape, const Device* device)
      : m_stage(stage), m_shape(shape), m_device(device) {}

  [[nodiscard]] const Stage& stage() const { return m_stage; }
  /// Of the longest block of results, with only the channels that the step sees.
  [[nodiscard]] const Shape& shape() const { return m_shape; }
  [[nodiscard]] const Footprint& footprint() const { return m_footprint; }

  /// Gives the result of make(device), which takes `memory`.
  template <class Make>
  [[nodiscard]] auto hold(const Footprint& memory, const Make& make) {
    using Held = const decltype(make(*m_device));
    m_footprint += memory;
    return m_device == nullptr ? nullptr : std::make_shared<Held>(make(*m_device));
  }

  [[nodiscard]] Image<void> image(const std::string& label, ElementType type, const Shape& shape) {
    m_footprint.kept += padded_bytes(type, shape);
    return m_device == nullptr ? Image<void>() : Image<void>(label, type, shape);
  }

  /// For a plan whose constructor and whose workspace_bytes take the same arguments.
  template <class Plan, class... Arguments>
  [[nodiscard]] std::shared_ptr<const Plan> plan(const Arguments&... arguments) {
    return hold({.kept = static_cast<std::int64_t>(Plan::workspace_bytes(arguments...))},
                [&](const Device& device) { return Plan(device.exec, arguments...); });
  }

 private:
  const Stage& m_stage;
  Shape m_shape;
  const Device* m_device;
  Footprint m_footprint;
};

}  // namespace kopix::cli
