#pragma once

#include <vector>

#include "engine/fft/plan/fft_job.hpp"

namespace kopix::detail {

inline constexpr int max_folded_rows = 64;

/// How the transform along one axis is cut into passes.
struct AxisSplit {
  /// One for each pass. The product of their lengths is the axis's, or `padded`.
  std::vector<LineJob> jobs;
  /// The length of Bluestein's convolution, if that takes several passes.
  int padded = 0;
};

struct FftSplit {
  AxisSplit first;
  /// This lacks the factor that the first axis's pass has already transformed, across its rows.
  AxisSplit second;
};

struct FftAxis {
  int length;
  /// Whether the axis is expected to run along memory. If not, so many lines lie side by side.
  bool contiguous;
  int neighbours;
};

/// The cheapest split. A second length of 1 takes no pass.
FftSplit split_fft(const FftAxis& first, const FftAxis& second, bool real, const TileTuning& tuning);

}  // namespace kopix::detail
