#include "job/pipeline.hpp"

#include <vector>

#include <kopix/copy.hpp>

#include "job/operations.hpp"

namespace kopix::cli {
namespace {

std::string explanation_of(const Pass& pass, const std::vector<std::string>& kernels) {
  std::string line = pass.name() + ':';
  for (const std::string& kernel : kernels) line += ' ' + kernel;
  return line + (kernels.empty() ? " no kernel\n" : "\n");
}

/// The last pass writes straight into the stream's block.
Shape room_for(const std::vector<Pass>& passes, const Pass& pass, std::int64_t block) {
  return with_frames(pass.result.shape, pass.is_view() || &pass == &passes.back() ? 0 : block);
}

std::int64_t bytes_for(const Job& job, const std::vector<Pass>& passes, const Blocks& blocks) {
  Footprint footprint{.passing = stream_bytes(blocks, job.input.contents, job.result())};
  for (const Pass& pass : passes)
    footprint.passing += padded_bytes(pass.result.type, room_for(passes, pass, blocks.frames));
  for (const Pass& pass : passes) footprint += footprint_of(pass, blocks.frames);
  return footprint.peak();
}

}  // namespace

std::string run_stages(const Resources& resources, const Job& job, Sink& output, KernelsOf kernels_of) {
  const Exec exec;
  const std::vector<Pass> passes = plan_passes(job);
  const Blocks blocks =
      resources.memory.blocks(job.input.path, resources.ranks.share_of(job.result().shape.frames).count,
                              job.input.contents.frame_bytes() + job.result().frame_bytes(),
                              [&](const Blocks& tried) { return bytes_for(job, passes, tried); });
  std::vector<Operation> operations;
  std::vector<Image<void>> rooms;
  for (const Pass& pass : passes) {
    const auto for_each_block = [&](const std::function<void(const Frames&)>& visit) {
      // A later crop may have dropped frames that this step has yet to see.
      Source input = job.input;
      input.first_frame = pass.stages.front().first_frame;
      input.contents.shape.frames = pass.stages.front().input.shape.frames;
      stream_share(exec, resources, input, blocks,
                   [&](Frames frames, const Frames& /*result*/, std::int64_t /*first*/) {
                     for (std::size_t i = 0; i < operations.size(); ++i)
                       frames = operations[i].run(
                           exec, frames,
                           rooms[i].empty() ? Frames() : rooms[i].frame_range(0, frames.frames()));
                     visit(frames);
                   });
    };
    const auto sum_over_ranks = [&](std::span<std::int64_t> counts) { resources.ranks.sum(counts); };
    operations.push_back(make_operation(pass, blocks.frames, {exec, {for_each_block, sum_over_ranks}}));
    rooms.emplace_back(pass.name(), pass.result.type, room_for(passes, pass, blocks.frames));
  }

  std::string explanation;
  const auto run_passes = [&](Frames frames, const Frames& result, std::int64_t /*first*/) {
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const Frames room = rooms[i].empty() ? result : rooms[i].frame_range(0, frames.frames());
      const auto run_pass = [&] { frames = operations[i].run(exec, frames, room); };
      if (kernels_of != nullptr) {
        explanation += explanation_of(passes[i], kernels_of(run_pass));
      } else {
        run_pass();
      }
    }
    kernels_of = nullptr;
    if (passes.back().is_view()) copy(exec, frames, result);
  };
  stream_share(exec, resources, job.input, blocks, run_passes, &output);
  return explanation;
}

}  // namespace kopix::cli
