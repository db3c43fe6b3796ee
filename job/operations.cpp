#include "job/operations.hpp"

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/pipeline.hpp>

#include "job/calibration.hpp"

namespace kopix::cli {
namespace {

Operation fused(const Pass& pass, Workspace& workspace) {
  PipelineOptions options;
  for (const Stage& stage : pass.stages) {
    const Fusable part = stage.step->fusable();
    if (part.correction != nullptr) options.fill = part.correction->options.fill;
    if (part.filter != nullptr) options.filter = *part.filter;
    if (part.conversion != nullptr) {
      options.scale = part.conversion->scale;
      options.offset = part.conversion->offset;
      options.rounding = part.conversion->rounding;
    }
  }
  const Correction* correction = pass.stages.front().step->fusable().correction;
  if (correction == nullptr) {
    return filling([options](const Exec& exec, const Frames& raw, const Frames& result) {
      pipeline(exec, raw, result, options);
    });
  }
  return filling([options, plan = hold_calibration(workspace, *correction)](
                     const Exec& exec, const Frames& raw, const Frames& result) {
    pipeline(exec, raw, result, *plan, options);
  });
}

Operation prepare(const Pass& pass, Workspace& workspace) {
  return pass.stages.size() > 1 ? fused(pass, workspace) : pass.stages.front().step->prepare(workspace);
}

bool leaves_alpha_out(const Pass& pass) {
  return pass.result.alpha && !pass.stages.front().step->needs().takes_alpha;
}

Workspace workspace_for(const Pass& pass, std::int64_t block, const Workspace::Device* device) {
  const Shape shape = leaves_alpha_out(pass) ? pass.result.data_shape() : pass.result.shape;
  return {pass.stages.front(), with_frames(shape, block), device};
}

/// Runs `on_data` on the channels before alpha, and then gives the result its alpha.
Operation with_alpha(const Operation& on_data, const Alpha& before, const Alpha& after) {
  return filling([=](const Exec& exec, const Frames& frames, const Frames& result) {
    on_data.run(exec, frames.channel_range(0, after.channel), result.channel_range(0, after.channel));
    Frames from = frames.channel(after.channel);
    Frames to = result.channel(after.channel);
    if (is_complex(from.type())) from = from.real();
    if (is_complex(to.type())) {
      fill(exec, to.imag(), 0);
      to = to.real();
    }
    if (on_data.make_alpha) return on_data.make_alpha(exec, from, to);
    convert(exec, from, to, {.scale = after.opaque / before.opaque});
  });
}

}  // namespace

Operation make_operation(const Pass& pass, std::int64_t block, const Workspace::Device& device) {
  if (pass.stages.empty()) {
    return filling(
        [](const Exec& exec, const Frames& frames, const Frames& result) { copy(exec, frames, result); });
  }
  Workspace workspace = workspace_for(pass, block, &device);
  Operation operation = prepare(pass, workspace);
  if (!leaves_alpha_out(pass)) return operation;
  const Alpha after = pass.result.alpha.value_or(Alpha{});
  return with_alpha(operation, pass.stages.front().input.alpha.value_or(after), after);
}

Footprint footprint_of(const Pass& pass, std::int64_t block) {
  if (pass.stages.empty()) return {};
  Workspace counting = workspace_for(pass, block, nullptr);
  prepare(pass, counting);
  return counting.footprint();
}

}  // namespace kopix::cli
