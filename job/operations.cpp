#include "job/operations.hpp"

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/pipeline.hpp>

#include "job/calibration/loading.hpp"

namespace kopix::job {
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
  const auto held =
      correction != nullptr ? std::optional(hold_calibration(workspace, *correction)) : std::nullopt;
  return {[options, held](const Exec& exec, const Frames& raw, const Frames& room, const Part& part) {
    PipelineOptions placed = options;
    placed.filter.origin = part.origin();
    if (held) {
      pipeline(exec, raw, room, held->rows(exec, part.rows), placed);
    } else {
      pipeline(exec, raw, room, placed);
    }
    return room;
  }};
}

/// Runs `on_data` on the channels before alpha, and then gives the result its alpha.
Operation with_alpha(const Operation& on_data, const Alpha& before, const Alpha& after) {
  Operation whole = on_data;
  whole.run = [=](const Exec& exec, const Frames& frames, const Frames& result, const Part& part) {
    on_data.run(exec, frames.channel_range(0, after.channel), result.channel_range(0, after.channel), part);
    Frames from = frames.channel(after.channel);
    Frames to = result.channel(after.channel);
    if (is_complex(from.type())) from = from.real();
    if (is_complex(to.type())) {
      fill(exec, to.imag(), 0);
      to = to.real();
    }
    if (on_data.make_alpha) {
      on_data.make_alpha(exec, from, to);
    } else {
      convert(exec, rows_of(from, {part.origin().row, to.rows()}), to,
              {.scale = after.opaque / before.opaque});
    }
    return result;
  };
  return whole;
}

}  // namespace

Operation make_operation(const Pass& pass, const Shape& shape, const Device* device, Footprint& footprint,
                         std::optional<std::int64_t> band_rows) {
  if (pass.stages.empty()) {
    return filling(
        [](const Exec& exec, const Frames& frames, const Frames& result) { copy(exec, frames, result); });
  }
  const Stage& first = pass.stages.front();
  const std::optional<Alpha> left_out = first.step->needs().takes_alpha ? std::nullopt : pass.result.alpha;
  Workspace workspace(first,
                      {shape.frames, shape.rows, shape.cols, left_out ? left_out->channel : shape.channels},
                      device, band_rows);
  const Operation operation =
      pass.stages.size() > 1 ? fused(pass, workspace) : first.step->prepare(workspace);
  footprint += workspace.footprint();
  return left_out ? with_alpha(operation, first.input.alpha.value_or(*left_out), *left_out) : operation;
}

}  // namespace kopix::job
