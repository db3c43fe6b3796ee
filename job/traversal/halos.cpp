#include "job/traversal/halos.hpp"

#include <algorithm>
#include <ranges>

namespace kopix::job {
namespace {

/// How far a stage's result starts from its input's start. A stage that skips frames gets only the others.
std::int64_t shift_of(const Stage& stage) {
  return stage.effect.frames.step == 1 ? stage.effect.frames.first : 0;
}

/// widen(range, halo, extent) adds a halo to a range, along an axis of that extent.
template <class Widen>
std::vector<Part> trace_back(std::span<const Pass> passes, const Part& wanted, const Widen& widen) {
  std::vector<Part> parts(passes.size() + 1, wanted);
  for (std::size_t index = passes.size(); index-- > 0;) {
    Part& part = parts[index] = parts[index + 1];
    for (const Stage& stage : passes[index].stages | std::views::reverse) {
      const Halo halo = stage.step->needs().halo;
      const Shape& whole = stage.input.shape;
      part.frames.first += shift_of(stage);
      part.frames = widen(part.frames, halo.frames, whole.frames);
      part.rows =
          takes_rows(passes[index]) ? widen(part.rows, halo.rows, whole.rows) : IndexRange{0, whole.rows};
    }
  }
  return parts;
}

}  // namespace

std::vector<Part> parts_for(std::span<const Pass> passes, const Part& wanted) {
  return trace_back(passes, wanted, [](const IndexRange& range, std::int64_t halo, std::int64_t extent) {
    const std::int64_t first = std::max<std::int64_t>(range.first - halo, 0);
    return IndexRange{first, std::min(range.end() + halo, extent) - first};
  });
}

std::vector<Part> largest_parts_for(std::span<const Pass> passes, const Part& wanted) {
  return trace_back(passes, wanted, [](const IndexRange& range, std::int64_t halo, std::int64_t extent) {
    return IndexRange{0, std::min(range.count + 2 * halo, extent)};
  });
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

Part result_of(const Pass& pass, Part input) {
  for (const Stage& stage : pass.stages) input.frames.first -= shift_of(stage);
  if (!takes_rows(pass)) input.rows = {0, pass.result.shape.rows};
  return input;
}

bool takes_rows(const Pass& pass) {
  return std::ranges::all_of(pass.stages,
                             [](const Stage& stage) { return stage.step->needs().reach == Reach::rows; });
}

bool has_halo(const Pass& pass) {
  return std::ranges::any_of(pass.stages, [](const Stage& stage) {
    const Halo halo = stage.step->needs().halo;
    return halo.frames > 0 || halo.rows > 0;
  });
}

}  // namespace kopix::job
