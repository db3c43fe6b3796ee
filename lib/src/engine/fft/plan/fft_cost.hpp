#pragma once

#include <vector>

#include "engine/fft/plan/fft_job.hpp"

// Estimates the time of a pass. The constants were fitted to 13,800 shapes on an H100, where the unit is a
// microsecond for 128 MiB of points.

namespace kopix::detail {

/// No pass takes less.
inline constexpr double least_pass_time = 86;

/// The instructions for each point of a step.
double instructions_of(int radix, const TileTuning& tuning);

/// The estimate for a job with given radices, whose tile is yet to be sized.
class PassCost {
 public:
  PassCost(const LineJob& job, const TileShape& shape, const TileTuning& tuning);

  [[nodiscard]] double time(int lines, int threads) const;

 private:
  struct Step {
    /// For each line. An item of a prime step takes several threads.
    int items;
    int threads_per_item;
    double instructions;
  };

  void add_butterflies(int points, int radix, int rows, bool has_twiddles);
  void add_moves();
  [[nodiscard]] double memory_time(int lines) const;

  const LineJob& m_job;
  const TileTuning& m_tuning;
  std::vector<Step> m_steps;
  /// The neighbouring points of a row that neighbouring threads read, and write.
  int m_read_run;
  int m_written_run;
};

}  // namespace kopix::detail
