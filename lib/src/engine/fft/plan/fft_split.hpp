#pragma once

#include <vector>

#include "engine/fft/plan/fft_tile.hpp"

namespace kopix::detail {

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

/// The cheapest split. A second length of 1 takes no pass. `contiguous` says that the first axis runs along
/// memory; otherwise the second does.
FftSplit split_fft(int first_length, int second_length, bool real, bool contiguous, const TileTuning& tuning);

}  // namespace kopix::detail
