#include "job/operations.hpp"

#include <functional>
#include <vector>

#include <kopix/convert.hpp>
#include <kopix/copy.hpp>

namespace kopix::job {
namespace {

/// `prepare` gives the operation of one stage.
Operation fused(const Pass& pass, const std::function<Operation(const Stage&)>& prepare) {
  std::vector<Operation> links;
  for (const Stage& stage : pass.stages)
    links.push_back(stage.step->fusable().is_link ? prepare(stage) : Operation());
  return {[links, stages = pass.stages](const Exec& exec, const Frames& frames, const Frames& room,
                                        const Part& part) {
    Chain<Exec> before;
    Chain<Exec> after;
    std::optional<FilterOptions> filter;
    for (std::size_t index = 0; index < stages.size(); ++index) {
      const Stage& stage = stages[index];
      if (!links[index].link) {
        filter = *stage.step->fusable().filter;
        continue;
      }
      Chain<Exec>& chain = filter ? after : before;
      links[index].link(chain, exec, part, frames.shape());
      // By itself the step would have stored integers.
      if (is_integer(stage.result.type) && index + 1 < stages.size()) chain.convert(stage.result.type);
    }
    if (filter) {
      filter->origin = part.origin();
      pipeline(exec, frames, room, before, *filter, after);
    } else {
      pointwise(exec, frames, room, before);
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
  const Shape seen{shape.frames, shape.rows, shape.cols, left_out ? left_out->channel : shape.channels};
  const auto prepare = [&](const Stage& stage) {
    Workspace workspace(stage, seen, device, band_rows);
    Operation prepared = stage.step->prepare(workspace);
    footprint += workspace.footprint();
    return prepared;
  };
  const Operation operation = pass.stages.size() > 1 ? fused(pass, prepare) : prepare(first);
  return left_out ? with_alpha(operation, first.input.alpha.value_or(*left_out), *left_out) : operation;
}

}  // namespace kopix::job
