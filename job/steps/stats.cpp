#include "job/steps/stats.hpp"

#include <kopix/statistics.hpp>

#include "job/calibration/loading.hpp"
#include "job/workspace.hpp"

namespace kopix::job {

void Stats::declare(Params& params) {
  params.image("mask", open_mask, "A frame that is not 0 where pixels are to be left out");
}

Steps Stats::steps(const Given& /*given*/) const {
  return one_step(*this);
}

Effect Stats::plan(const StepInput& input) {
  if (open_mask) mask = input.open_mask(open_mask);
  return {input.image().shape, input.image().type, Values::same};
}

Operation Stats::prepare(Workspace& workspace) const {
  const Contents& stack = workspace.stage().input;
  const Shape block = with_frames(stack.data_shape(), workspace.shape().frames);
  const auto left_out = mask ? hold_mask(workspace, *mask, block) : nullptr;
  const auto held = workspace.plan<StatisticsPlan<Exec>>(block);
  const auto of_frames = workspace.values<Statistics>("statistics of the frames", block.frames);
  const auto of_block = workspace.values<Statistics>("statistics of a block", 1);
  Operation operation{[=, &stack, all = found](const Exec& exec, const Frames& frames, const Frames& /*room*/,
                                               const Part& part) {
    const auto each = values_of(frames, of_frames);
    if (left_out) {
      statistics(exec, masked(without_alpha(frames, stack), *left_out), each, Kokkos::subview(of_block, 0),
                 *held);
    } else {
      statistics(exec, without_alpha(frames, stack), each, Kokkos::subview(of_block, 0), *held);
    }
    for (const Statistics& frame : values_on_host(exec, each))
      all->frames.push_back(merge({}, frame, {.frame = part.frames.first}));
    return frames;
  }};
  workspace.on_device([&](const Device& device) {
    const Ranks& ranks = device.ranks;
    found->frames.reserve(ranks.is_first() ? stack.shape.frames : ranks.share_of(stack.shape.frames).count);
    operation.finish = [&ranks, all = found] {
      ranks.gather(all->frames);
      // Frame by frame, so that the total depends on neither the blocks nor the ranks.
      for (const Statistics& frame : all->frames) all->total = merge(all->total, frame);
    };
  });
  return operation;
}

}  // namespace kopix::job
