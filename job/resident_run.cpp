#include "job/resident_run.hpp"

#include <algorithm>
#include <utility>

#include <kopix/copy.hpp>

namespace kopix::job {
namespace {

/// A step that treats each frame alone gets a few at a time, which bounds its workspace.
std::int64_t block_for(const Stage& stage) {
  constexpr std::int64_t block_elements = std::int64_t{1} << 25;
  const Needs needs = stage.step->needs();
  if (needs.reach != Reach::frames || needs.mixes_frames()) return 0;
  const std::int64_t largest = std::max(stage.input.frame_elements(), stage.result.frame_elements());
  return std::clamp<std::int64_t>(block_elements / largest, 1, stage.result.shape.frames);
}

Frames picked(const Frames& frames, const Stride& stride, std::int64_t count) {
  Strides strides = frames.strides();
  strides.frame *= stride.step;
  return {frames.frame(stride.first).data(), frames.type(), with_frames(frames.shape(), count), strides};
}

}  // namespace

ResidentRun::ResidentRun(const Exec& exec, Job job, const Frames& input) : m_job(std::move(job)) {
  const auto look = [&](const IndexRange& frames, const FirstLook::Visit& visit) {
    m_has_looked = true;
    frames.for_each_piece(std::max<std::int64_t>(block_for(m_job.stages.front()), 1),
                          [&](const IndexRange& some) {
                            visit(input.frame_range(some.first, some.count), {some, {0, input.rows()}});
                          });
  };
  const Device device{
      exec, m_alone, {look, [&](const std::vector<std::int64_t>& frames) { m_kept_frames = frames; }}, true};
  for (const Stage& stage : m_job.stages) {
    const Shape& shape = stage.result.shape;
    const std::int64_t block = block_for(stage);
    Workspace workspace(stage, block > 0 ? with_frames(shape, block) : shape, &device);
    Prepared& prepared = m_stages.emplace_back(Prepared{stage.step->prepare(workspace), block, {}});
    if (&stage != &m_job.stages.back())
      prepared.result = workspace.image(std::string(stage.name), stage.result.type, shape);
    m_footprint += workspace.footprint();
  }
}

std::int64_t ResidentRun::run(const Exec& exec, const Frames& input, const Frames& output) const {
  std::int64_t frames = 0;
  for (std::size_t index = 0; index < m_stages.size(); ++index) {
    const Prepared& stage = m_stages[index];
    frames = run_stage(exec, index, index == 0 ? input : m_stages[index - 1].result.view(),
                       stage.result.empty() ? output : stage.result.view());
    if (stage.operation.finish) stage.operation.finish();
  }
  return frames;
}

std::int64_t ResidentRun::run_stage(const Exec& exec, std::size_t index, const Frames& input,
                                    const Frames& output) const {
  const Stage& stage = m_job.stages[index];
  const Prepared& prepared = m_stages[index];
  const auto run_part = [&](const Frames& frames, const IndexRange& made) {
    const Frames room = output.empty() ? output : output.frame_range(made.first, made.count);
    const Frames result = prepared.operation.run(
        exec, frames, room,
        {{made.first, frames.frames()}, {0, frames.rows()}, {0, stage.result.shape.rows}});
    if (!room.empty() && stage.step->needs().reads == Reads::nothing) copy(exec, result, room);
  };
  const IndexRange all{0, m_kept_frames ? std::ssize(*m_kept_frames) : stage.result.shape.frames};
  if (prepared.block == 0) {
    const std::int64_t bin = stage.step->needs().frames_per_bin;
    run_part(input.frame_range(0, input.frames() / bin * bin), all);
    return all.count;
  }
  all.for_each_piece(m_kept_frames ? 1 : prepared.block, [&](const IndexRange& some) {
    run_part(
        picked(input,
               m_kept_frames ? Stride{(*m_kept_frames)[some.first]} : stage.effect.frames.then({some.first}),
               some.count),
        some);
  });
  return all.count;
}

}  // namespace kopix::job
