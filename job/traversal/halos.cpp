#include "job/traversal/halos.hpp"

#include <algorithm>
#include <ranges>

namespace kopix::job {
namespace {

/// How far a stage's result starts from its input's start. A stage that skips frames gets only the others.
std::int64_t shift_of(const Stage& stage) {
  return stage.effect.frames.step == 1 ? stage.effect.frames.first : 0;
}

/// widen(range, halo, extent) adds a halo that ends with the stack to a range of frames.
template <class Widen>
std::vector<IndexRange> trace_back(std::span<const Pass> passes, const IndexRange& wanted,
                                   const Widen& widen) {
  std::vector<IndexRange> ranges(passes.size() + 1, wanted);
  for (std::size_t index = passes.size(); index-- > 0;) {
    IndexRange& frames = ranges[index] = ranges[index + 1];
    for (const Stage& stage : passes[index].stages | std::views::reverse) {
      frames.first += shift_of(stage);
      const Needs needs = stage.step->needs();
      frames = {frames.first * needs.frames_per_bin, frames.count * needs.frames_per_bin};
      if (needs.halo_wraps) {
        frames = {frames.first - needs.halo, frames.count + 2 * needs.halo};
      } else if (needs.halo > 0) {
        frames = widen(frames, needs.halo, stage.input.shape.frames);
      }
    }
  }
  return ranges;
}

/// Joins the runs that touch.
RowRuns joined(RowRuns runs) {
  std::ranges::sort(runs, {}, &IndexRange::first);
  RowRuns apart;
  for (const IndexRange& run : runs) {
    if (apart.empty() || run.first > apart.back().end()) apart.push_back(run);
    apart.back().count = std::max(apart.back().count, run.end() - apart.back().first);
  }
  return apart;
}

}  // namespace

std::vector<IndexRange> frames_for(std::span<const Pass> passes, const IndexRange& wanted) {
  return trace_back(passes, wanted, [](const IndexRange& range, std::int64_t halo, std::int64_t extent) {
    const std::int64_t first = std::max<std::int64_t>(range.first - halo, 0);
    return IndexRange{first, std::min(range.end() + halo, extent) - first};
  });
}

std::vector<std::int64_t> most_frames_for(std::span<const Pass> passes, std::int64_t count) {
  const auto widen = [](const IndexRange& range, std::int64_t halo, std::int64_t extent) {
    return IndexRange{0, std::min(range.count + 2 * halo, extent)};
  };
  std::vector<std::int64_t> most;
  for (const IndexRange& frames : trace_back(passes, {0, count}, widen)) most.push_back(frames.count);
  return most;
}

Stride frames_to_read(std::span<const Pass> passes) {
  Stride picked;
  Stride so_far;
  std::int64_t shift = 0;
  for (const Pass& pass : passes) {
    for (const Stage& stage : pass.stages) {
      so_far = so_far.then(stage.effect.frames);
      shift += shift_of(stage);
      if (stage.effect.frames.step != 1) picked = so_far.then({.first = -shift});
    }
  }
  return picked;
}

IndexRange frames_made_of(const Pass& pass, IndexRange input) {
  for (const Stage& stage : pass.stages) {
    const std::int64_t bin = stage.step->needs().frames_per_bin;
    input = {input.first / bin - shift_of(stage), input.count / bin};
  }
  return input;
}

std::int64_t frames_past_the_ends(const Job& job) {
  std::int64_t frames = 0;
  for (const Stage& stage : job.stages)
    frames += stage.step->needs().halo_wraps ? stage.step->needs().halo : 0;
  return frames;
}

std::int64_t total_frame_halo(const Job& job) {
  std::int64_t halo = 0;
  for (const Stage& stage : job.stages) {
    const Needs needs = stage.step->needs();
    halo = pieces_for(halo, needs.frames_per_bin) + needs.halo;
  }
  return halo;
}

bool has_frame_halo(const Pass& pass) {
  return std::ranges::any_of(pass.stages, [](const Stage& stage) { return stage.step->needs().halo > 0; });
}

std::vector<RowRuns> rows_for(std::span<const Pass> passes, const IndexRange& wanted) {
  std::vector<RowRuns> rows(passes.size() + 1, RowRuns{wanted});
  for (std::size_t index = passes.size(); index-- > 0;) {
    const RowWindow window = passes[index].local_window();
    const std::int64_t extent = passes[index].input_rows();
    RowRuns needed;
    for (const IndexRange& made : rows[index + 1]) {
      for (const IndexRange& run : runs_of(window.rows_for(made, extent), extent)) needed.push_back(run);
    }
    rows[index] = joined(needed);
  }
  return rows;
}

std::vector<std::int64_t> most_rows_for(std::span<const Pass> passes, std::int64_t count,
                                        std::int64_t looked_at) {
  std::vector<std::int64_t> most(passes.size() + 1, count);
  // Each window that wraps may add a run at the far edge, and each run has a halo of its own.
  std::int64_t far_runs = 0;
  for (std::size_t index = passes.size(); index-- > 0;) {
    const RowWindow window = passes[index].local_window();
    const std::int64_t extent = passes[index].input_rows();
    const std::int64_t needed = window.most_for(most[index + 1], extent) + far_runs * (window.height + 1);
    most[index] = std::min(std::max(needed, passes[index].is_view() ? 0 : looked_at), extent);
    if (window.wraps) ++far_runs;
  }
  return most;
}

}  // namespace kopix::job
