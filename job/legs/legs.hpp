#pragma once

#include <optional>
#include <vector>

#include "job/job.hpp"

namespace kopix::job {

/// Neighbouring stages that one trip through the stack can serve.
struct Leg {
  std::vector<Stage> stages;
  /// A stage after those, which makes frames and rows change places.
  std::optional<Stage> swap = {};

  [[nodiscard]] const Contents& result() const { return swap ? swap->result : stages.back().result; }
};

/// As few legs as possible. Each has a stage or a swap.
std::vector<Leg> legs_of(const Job& job);

}  // namespace kopix::job
