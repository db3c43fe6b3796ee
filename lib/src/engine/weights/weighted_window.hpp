#pragma once

#include <kopix/detail/window/patches.hpp>

#include "engine/weights/kernel_weights.hpp"
#include "engine/weights/tuning.hpp"
#include "engine/window/column_loader.hpp"
#include "engine/window/folds.hpp"

// Folds a window that has a weight for each place. See docs/engines/kernels.md.

namespace kopix::detail {

/// A sliver goes through the kernel column by column, up to `Piece` weights at a time. Each pixel that it
/// loads then serves up to `Piece` results.
template <class Exec, class Fold, class Value, int Piece>
class WeightedWindow {
 public:
  static constexpr SliverTuning tuning = weighted_tuning<Exec>(sizeof(Value));
  static constexpr int rows = tuning.length;

  /// `sign` multiplies the results.
  WeightedWindow(const WeightedSpec& spec, double sign)
      : m_source(spec.window, static_cast<Value>(spec.window.border_value)),
        m_kernel(spec),
        m_sign(static_cast<Value>(sign)) {}

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const WindowPlaces& places = m_source.places();
    const int front = places.start(sliver.at, frame_axis);
    const int top = places.start(sliver.at, row_axis);
    const int left = places.start(sliver.at, col_axis);
    Block<Value, 1, rows> results;
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) results[i][0] = Fold::template start<Value>;
    KOPIX_NO_UNROLL
    for (int frame = 0; frame < m_kernel.frames; ++frame) {
      KOPIX_NO_UNROLL
      for (int row = 0; row < m_kernel.rows; row += Piece) {
        KOPIX_NO_UNROLL
        for (int col = 0; col < m_kernel.cols; ++col) {
          const auto pixels = m_source.template load<rows + Piece - 1>(
              m_source.column(front + frame, left + col, sliver.at[channel_axis]), top + row);
          m_kernel.template for_each_in_piece<Piece>(
              frame, row, col, [&](int k, Value weight) KOPIX_INLINE_LAMBDA {
                KOPIX_VECTORISE
                for (int i = 0; i < rows; ++i)
                  results[i][0] = Fold::with(results[i][0], pixels[i + k][0], weight);
              });
        }
      }
    }
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) results[i][0] = Fold::finished(results[i][0], m_sign);
    sliver.writer().store_all<AnyTypeAs<Value>>(results);
  }

 private:
  ColumnLoader<AnyTypeAs<Value>> m_source;
  KernelWeights<Value> m_kernel;
  Value m_sign;
};

template <class Fold, class Value, int Piece, class Exec>
void run_weighted_window(const Exec& exec, const WeightedSpec& spec, double sign = 1) {
  using Functor = WeightedWindow<Exec, Fold, Value, Piece>;
  // Past 4 KiB, Kokkos would pass the functor through memory that it allocates.
  static_assert(sizeof(PatchKernel<WindowKernel<row_axis, 1, 1, Functor>>) < 3900);
  const WindowSpec& window = spec.window;
  Patch patch(sliver_grid(window.destination, Functor::rows), window.source);
  if (window.size[frame_axis] > 1 && is_gpu<Exec>) patch.widen_for_volume(5);
  run_patches(exec, window.operation, window.destination, patch, Functor(spec, sign));
}

}  // namespace kopix::detail
