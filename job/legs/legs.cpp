#include "job/legs/legs.hpp"

#include <algorithm>

namespace kopix::job {
namespace {

bool mixes_frames(const Stage& stage) {
  return stage.step->needs().mixes_frames();
}

bool knows_the_ends(const Stage& stage) {
  return (mixes_frames(stage) && !stage.step->needs().halo_wraps) || stage.effect.frames != Stride{} ||
         stage.result.shape.frames != stage.input.shape.frames;
}

bool can_follow(const Leg& leg, const Stage& next) {
  const Needs needs = next.step->needs();
  if (leg.swap) return false;
  if (needs.reach == Reach::swap) return true;
  if (needs.all_frames() || leg.stages.back().step->needs().all_frames()) return false;
  // The frames that a step skips are never read, and so cannot be anybody's neighbours.
  if (next.effect.frames.step != 1 && std::ranges::any_of(leg.stages, mixes_frames)) return false;
  // The frames past an end are read from the input's far end, and so must come through all earlier steps
  // alike.
  return !needs.halo_wraps || std::ranges::none_of(leg.stages, knows_the_ends);
}

}  // namespace

std::vector<Leg> legs_of(const Job& job) {
  std::vector<Leg> legs;
  for (const Stage& stage : job.stages) {
    if (legs.empty() || !can_follow(legs.back(), stage)) legs.emplace_back();
    if (stage.step->needs().reach == Reach::swap) {
      legs.back().swap = stage;
    } else {
      legs.back().stages.push_back(stage);
    }
  }
  return legs;
}

}  // namespace kopix::job
