#pragma once

#include <cstdint>

#include <kopix/detail/plan/stencil_plan.hpp>

namespace kopix::detail {

/// Estimates the time of a stencil with a given tile, in about the instructions of one thread. The constants
/// were fitted to 48 filters on an H100, each with its likely tiles and segments.
class StencilCost {
 public:
  /// `plan` has been laid out, and `limits` are those of its kernel.
  StencilCost(const StencilPlan& plan, const StencilTile& tile, int batch_items, const TeamLimits& limits);

  /// The teams that each segment of the rows takes.
  [[nodiscard]] double teams_per_segment() const { return m_teams_per_segment; }

  /// Short segments cost more, since each loads its halo again. Few teams leave much of the GPU idle while
  /// the last ones finish.
  [[nodiscard]] double time(std::int64_t segments) const;

 private:
  double m_teams_per_segment;
  double m_resident_teams;
  /// Long segments let neighbouring strips drift apart, and memory then serves whole rows less well.
  double m_drift;
  /// In a whole strip.
  double m_batches;
  double m_per_team;
  double m_per_batch;
  double m_memory_per_batch;
};

}  // namespace kopix::detail
