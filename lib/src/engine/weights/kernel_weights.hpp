#pragma once

#include <cstddef>
#include <cstdint>

#include <kopix/detail/kernel/pack.hpp>

#include "engine/weights/tuning.hpp"
#include "engine/weights/weighted_spec.hpp"

namespace kopix::detail {

/// A kernel's size and weights, as arguments of a launch.
template <class Value>
struct KernelWeights {
  int frames;
  int rows;
  int cols;
  /// The last piece reads past the last weight.
  Value weights[max_direct_weights + weight_pieces.back()] = {};
  /// A bit for each weight that is not 0.
  std::uint32_t nonzero[max_direct_weights / 32 + 2] = {};

  explicit KernelWeights(const WeightedSpec& spec)
      : frames(static_cast<int>(spec.window.size[frame_axis])),
        rows(static_cast<int>(spec.window.size[row_axis])),
        cols(static_cast<int>(spec.window.size[col_axis])) {
    for (std::size_t place = 0; place < spec.weights.size(); ++place) {
      weights[place] = static_cast<Value>(spec.weights[place]);
      nonzero[place / 32] |= (spec.weights[place] != 0 ? 1U : 0U) << place % 32;
    }
  }

  /// Calls add(k, weight) for up to `Piece` weights down a column, from `row` on. It skips those that are 0,
  /// so a NaN under one does no harm.
  template <int Piece, class Add>
  KOPIX_INLINE void for_each_in_piece(int frame, int row, int col, const Add& add) const {
    const unsigned first = (frame * cols + col) * rows + row;
    const std::uint32_t wanted =
        funnel_shift(nonzero[first / 32], nonzero[first / 32 + 1], first % 32) & low_bits(rows - row);
    const Value* const column = weights + first;
    Value piece[Piece];
    KOPIX_UNROLL
    for (int k = 0; k < Piece; ++k) piece[k] = column[k];
    KOPIX_UNROLL
    for (int k = 0; k < Piece; ++k) {
      if ((wanted >> k & 1U) != 0) add(k, piece[k]);
    }
  }
};

}  // namespace kopix::detail
