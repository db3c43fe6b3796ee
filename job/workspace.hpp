#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include <kopix/chain.hpp>

#include "job/job.hpp"
#include "job/memory/allocator.hpp"

// What a step is given to prepare itself with, and what it gives back.

namespace kopix::job {

/// A prepared step.
struct Operation {
  /// Takes that part of its input, and returns the result: `room`, or a view of the frames.
  std::function<Frames(const Exec& exec, const Frames& frames, const Frames& room, const Part& part)> run;
  /// For a step that leaves alpha out, but under which a copy of it would be wrong.
  std::function<void(const Exec& exec, const Frames& alpha, const Frames& result)> make_alpha = {};
  /// For a step on blocks of frames: all ranks call it after their last.
  std::function<void()> finish = {};
  /// For a step that is a link: adds it to a chain for that part of its input, which has that shape.
  std::function<void(Chain<Exec>& chain, const Exec& exec, const Part& part, const Shape& shape)> link = {};
};

/// The operation that calls fill(exec, frames, result).
template <class Fill>
Operation filling(const Fill& fill) {
  return {[fill](const Exec& exec, const Frames& frames, const Frames& room, const Part& /*part*/) {
    fill(exec, frames, room);
    return room;
  }};
}

/// For a link that takes no image: the operation that calls fill(exec, frames, result), or add(chain).
template <class Fill, class Add>
Operation filling_or_linking(const Fill& fill, const Add& add) {
  Operation operation = filling(fill);
  operation.link = [add](Chain<Exec>& chain, const Exec& /*exec*/, const Part& /*part*/,
                         const Shape& /*shape*/) { add(chain); };
  return operation;
}

/// For a step whose options have an origin: the operation that calls fill(exec, frames, result, options).
template <class Options, class Fill>
Operation filling_at_origin(const Options& options, const Fill& fill) {
  return {[options, fill](const Exec& exec, const Frames& frames, const Frames& room, const Part& part) {
    Options placed = options;
    placed.origin = part.origin();
    if constexpr (requires { placed.part_origin; })
      placed.part_origin = {.row = part.result_rows.first, .frame = part.frames.first};
    fill(exec, frames, room, placed);
    return room;
  }};
}

/// The allocator of one step.
class Workspace : public Allocator {
 public:
  Workspace(const Stage& stage, const Shape& shape, const Device* device,
            std::optional<std::int64_t> band_rows = {})
      : Allocator(device), m_stage(stage), m_shape(shape), m_band_rows(band_rows) {}

  [[nodiscard]] const Stage& stage() const { return m_stage; }
  /// Of the largest part of its result, with only the channels that the step sees.
  [[nodiscard]] const Shape& shape() const { return m_shape; }
  /// The most rows of its input that it gets at a time. Nothing if it always gets whole frames.
  [[nodiscard]] std::optional<std::int64_t> band_rows() const { return m_band_rows; }
  /// As shape(), but with the rows of the largest part of its input.
  [[nodiscard]] Shape shape_with_halo() const {
    return with_rows(m_shape, m_band_rows.value_or(m_shape.rows));
  }

 private:
  const Stage& m_stage;
  Shape m_shape;
  std::optional<std::int64_t> m_band_rows;
};

/// For a step with a plan, which is made of a shape, `rest` and options with an origin: the operation that
/// calls fill(exec, frames, result, plan). A plan is for one shape and origin, so if the parts differ in
/// those, each makes its own. That costs little beside the work that needs one.
template <class Plan, class Options, class Fill, class... Rest>
Operation filling_by_plan(Workspace& workspace, bool parts_differ, const Options& options, const Fill& fill,
                          const Rest&... rest) {
  if (!parts_differ && !workspace.band_rows()) {
    return filling([fill, held = workspace.plan<Plan>(workspace.shape(), rest..., options)](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      fill(exec, frames, result, *held);
    });
  }
  workspace.count(
      static_cast<std::int64_t>(Plan::workspace_bytes(workspace.shape_with_halo(), rest..., options)));
  return filling_at_origin(options, [fill, rest...](const Exec& exec, const Frames& frames,
                                                    const Frames& result, const Options& how) {
    const Plan plan(exec, frames.shape(), rest..., how);
    fill(exec, frames, result, plan);
    if (plan.workspace_bytes() > 0) exec.fence("kopix::job::own_plan");
  });
}

/// Those of `values` that belong to a block of frames.
template <class View>
auto values_of(const Frames& block, const View& values) {
  return Kokkos::subview(values, std::pair(std::int64_t{0}, block.frames()));
}

}  // namespace kopix::job
