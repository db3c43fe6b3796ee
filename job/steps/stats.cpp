#include "job/steps/stats.hpp"

#include <algorithm>

#include <kopix/statistics.hpp>

#include "job/calibration/loading.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// A large frame is summed in strips, which set the order of the sum, and so must not depend on the memory.
/// With a multiple of 16 rows, all are aligned alike.
std::int64_t strip_rows_in(const Contents& stack) {
  constexpr std::int64_t strip_elements = std::int64_t{1} << 20;
  return 16 * pieces_for(strip_elements, 16 * stack.row_elements());
}

}  // namespace

void Stats::declare(Params& params) {
  params.image("mask", open_mask, "A frame that is not 0 where pixels are to be left out");
}

Steps Stats::steps(const Given& /*given*/) const {
  return one_step(*this);
}

Effect Stats::plan(const StepInput& input) {
  if (open_mask) mask = input.open_mask(open_mask);
  return {input.image().shape, input.image().type, Values::same,
          RowWindow{.multiple = strip_rows_in(input.image())}};
}

Operation Stats::prepare(Workspace& workspace) const {
  const Contents& stack = workspace.stage().input;
  const std::int64_t strip_rows = std::min(strip_rows_in(stack), stack.shape.rows);
  const Shape strip = with_rows(with_frames(stack.data_shape(), workspace.shape().frames), strip_rows);
  const auto left_out = mask ? std::optional(hold_mask(workspace, *mask)) : std::nullopt;
  const auto of_strips = workspace.plan<StatisticsPlan<Exec>>(strip);
  const std::int64_t rest = stack.shape.rows % strip_rows;
  const auto of_rest = rest > 0 ? workspace.plan<StatisticsPlan<Exec>>(with_rows(strip, rest)) : nullptr;
  const auto of_frames = workspace.values<Statistics>("statistics of the frames", strip.frames);
  const auto of_block = workspace.values<Statistics>("statistics of a block", 1);
  Operation operation{[=, &stack, all = found](const Exec& exec, const Frames& frames, const Frames& /*room*/,
                                               const Part& part) {
    const auto each = values_of(frames, of_frames);
    if (part.rows.first == 0) all->frames.resize(all->frames.size() + frames.frames());
    part.rows.for_each_piece(strip_rows, [&](const IndexRange& rows) {
      const Frames data = rows_of(without_alpha(frames, stack), {rows.first - part.rows.first, rows.count});
      const StatisticsPlan<Exec>& plan = rows.count == strip_rows ? *of_strips : *of_rest;
      if (left_out) {
        statistics(exec, masked(data, left_out->rows(exec, rows).as<std::uint8_t>()), each,
                   Kokkos::subview(of_block, 0), plan);
      } else {
        statistics(exec, data, each, Kokkos::subview(of_block, 0), plan);
      }
      auto so_far = all->frames.end() - frames.frames();
      for (const Statistics& more : values_on_host(exec, each)) {
        *so_far = merge(*so_far, more, {.frame = part.frames.first, .row = rows.first});
        ++so_far;
      }
    });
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
