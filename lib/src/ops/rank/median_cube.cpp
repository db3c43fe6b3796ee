#include <kopix/detail/window/patches.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/column_loader.hpp"
#include "engine/window/nan_filler.hpp"
#include "engine/window/tuning.hpp"
#include "ops/rank/median_task.hpp"

namespace kopix::detail {

/// The median of 3 x 3 x 3. The nine pixels of each row are sorted once, and serve three results. Two
/// neighbouring results also share the merging of the two rows that both hold.
template <class Tuning, class Working>
struct CubeMedian {
  static constexpr SliverTuning tuning = Tuning::cube_median(sizeof(Working));
  static constexpr int rows = tuning.length;
  static constexpr int side = 3;
  static constexpr int area = side * side;
  using Window = Block<Working, area, rows + 2>;
  static_assert(rows % 2 == 0);

  ColumnLoader<AnyTypeAs<Working>> source;
  bool may_hold_nan;
  Despeckling despeckling;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const WindowPlaces& places = source.places();
    typename ColumnLoader<AnyTypeAs<Working>>::Column columns[area];
    KOPIX_UNROLL
    for (int j = 0; j < area; ++j) {
      columns[j] = source.column(places.start(sliver.at, frame_axis) + j / side,
                                 places.start(sliver.at, col_axis) + j % side, sliver.at[channel_axis]);
    }
    Window window = source.template gather<area, rows + 2>(columns, places.start(sliver.at, row_axis));
    Working centres[rows];
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) centres[i] = window[i + 1][area / 2];
    const auto pixel = [&](int k) KOPIX_INLINE_LAMBDA { return window[k / area][k % area]; };
    Block<double, 1, rows> results;
    if (may_hold_nan && here_or_nearby(any_is_nan<(rows + 2) * area>(pixel))) {
      NanFiller<Working> before[rows + 3];
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < rows + 2; ++i) {
        before[i + 1] = before[i];
        KOPIX_UNROLL
        for (int j = 0; j < area; ++j) window[i][j] = before[i + 1](window[i][j]);
      }
      const auto middles = middles_of<1>(window);
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i)
        results[i][0] = NanFiller<Working>::median(before[i], before[i + side], middles[i]);
    } else {
      const auto middles = middles_of<0>(window);
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i) results[i][0] = middles[i][0];
    }
    if (despeckling.enabled) {
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i) {
        if (despeckling.keeps(centres[i], results[i][0])) results[i][0] = centres[i];
      }
    }
    sliver.store_any(results);
  }

  /// The 2 * Reach + 1 middle values of each window.
  template <int Reach>
  KOPIX_INLINE static Block<Working, 2 * Reach + 1, rows> middles_of(Window& window) {
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows + 2; ++i) Network<area>::sort(window[i].element);
    Block<Working, 2 * Reach + 1, rows> middles;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; i += 2) {
      Working shared[2 * area];
      merge_runs(window[i + 1].element, window[i + 2].element, shared);
      KOPIX_UNROLL
      for (int j = 0; j <= 2 * Reach; ++j) {
        const int rank = side * area / 2 - Reach + j;
        middles[i][j] = of_rank(shared, window[i].element, rank);
        middles[i + 1][j] = of_rank(shared, window[i + side].element, rank);
      }
    }
    return middles;
  }
};

template <class Exec>
void run_median_cube(const Exec& exec, const WindowSpec& window, const Despeckling& despeckling) {
  const WindowSpec spec = prefers_transposed(window.source) ? window.swapped(row_axis, col_axis) : window;
  const double constant = spec.border_value;
  with_working_type(
      holds_exactly(ElementType::f32, constant) ? working_type(spec.source.type) : ElementType::f64,
      [&](auto zero) {
        using Working = decltype(zero);
        using Functor = CubeMedian<WindowTuning<Exec>, Working>;
        Patch patch(sliver_grid(spec.destination, Functor::rows), spec.source);
        if (is_gpu<Exec>) patch.widen_for_volume(5);
        run_patches(exec, spec.operation, spec.destination, patch,
                    Functor{ColumnLoader<AnyTypeAs<Working>>(spec, static_cast<Working>(constant)),
                            !is_integer(spec.source.type) || std::isnan(constant), despeckling});
      });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_median_cube(const Exec&, const WindowSpec&, const Despeckling&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
