#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/job.hpp"

namespace kopix::job {

/// Neighbouring stages that run as one call. A pass without stages copies a turned view into plain rows.
struct Pass {
  std::span<const Stage> stages;
  Contents result;

  /// As in "correct + gaussian".
  [[nodiscard]] std::string name() const;
  /// Crops and turns move no pixel.
  [[nodiscard]] bool is_view() const;
  [[nodiscard]] std::int64_t input_rows() const;
  /// Nothing if it needs whole frames.
  [[nodiscard]] std::optional<RowWindow> window() const;
  /// Of a pass that has one.
  [[nodiscard]] RowWindow local_window() const;
};

/// A line that names the pass, and each of its kernels once.
std::string explanation_of(const Pass& pass, const std::vector<std::string>& kernels);

/// Fuses pointwise steps with each other and with a filter, where they have the same working type.
std::vector<Pass> plan_passes(const Job& job);

}  // namespace kopix::job
