#pragma once

#include <algorithm>
#include <vector>

#include "engine/packs/pack_kernel.hpp"

namespace kopix::detail {

/// Sums a square kernel in f32, for PackKernel. The side is a constant, so the weights are operands of the
/// instructions, and no branch comes between those.
template <int Side>
class SquareSums {
 public:
  static constexpr PackTuning tuning = square_tuning(Side);
  static constexpr int across = Side;
  static constexpr int down = Side;
  static constexpr int step = 1;
  using Value = float;
  using State = Block<float, tuning.pack, tuning.rows>;

  /// The weights go row by row.
  explicit SquareSums(const std::vector<double>& weights) {
    std::ranges::transform(weights, m_weights, [](double weight) { return static_cast<float>(weight); });
  }

  template <class Row>
  KOPIX_INLINE void add(const Row& pixels, int row, State& sums) const {
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < tuning.rows; ++i) {
      if (row < i || row - i >= Side) continue;
      KOPIX_UNROLL
      for (int k = 0; k < Side; ++k) {
        KOPIX_VECTORISE
        for (int j = 0; j < tuning.pack; ++j)
          sums[i][j] = multiply_add(pixels[j + k], m_weights[(row - i) * Side + k], sums[i][j]);
      }
    }
  }

  template <class Store>
  KOPIX_INLINE void finish(const State& sums, const Store& store) const {
    store(sums);
  }

 private:
  float m_weights[Side * Side] = {};
};

}  // namespace kopix::detail
