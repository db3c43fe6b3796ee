#include <kopix/detail/backend/instructions.hpp>

#include "backend/dispatch.hpp"
#include "engine/selection.hpp"
#include "engine/window/crossed_layouts.hpp"
#include "engine/window/nan_filler.hpp"
#include "engine/window/sampler.hpp"
#include "ops/rank/median_task.hpp"

namespace kopix::detail {

/// The median of a window of one column. The four windows of a sliver share all but three of their pixels. Of
/// those shared, which number up to Shared, only the middle four can be a median, so one network finds them
/// for all.
template <class Tuning, class Working, int Shared>
struct LineMedian {
  static constexpr SliverTuning tuning = Tuning::line_median(Shared, sizeof(Working));
  static constexpr int rows = 4;
  static constexpr int unshared = rows - 1;
  static_assert(tuning.length == rows && Shared % 2 == 0);
  /// The pixels before the shared ones, those, and the pixels after them.
  static constexpr int length = unshared + Shared + unshared;
  using Line = Working[length];

  Sampler source;
  Origin origin;
  int size;
  Working constant;
  bool may_hold_nan;
  Despeckling despeckling;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    const Indices centre{at[frame_axis], at[row_axis] + origin.row, at[col_axis] + origin.col,
                         at[channel_axis]};
    Line line;
    load(centre, line);
    Block<double, 1, rows> results;
    if (may_hold_nan &&
        here_or_nearby(any_is_nan<length>([&](int i) KOPIX_INLINE_LAMBDA { return line[i]; }))) {
      NanFiller<Working> before[length + 1];
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < length; ++i) {
        before[i + 1] = before[i];
        line[i] = before[i + 1](line[i]);
      }
      const auto middles = middles_of<1>(line);
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i)
        results[i][0] = NanFiller<Working>::median(before[i], before[i + unshared + Shared], middles[i]);
    } else {
      const auto middles = middles_of<0>(line);
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i) results[i][0] = middles[i][0];
    }
    if (despeckling.enabled) {
      const auto own = source.load_column<rows>(centre, sliver.length);
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i) {
        if (despeckling.keeps(own[i][0], results[i][0])) results[i][0] = own[i][0];
      }
    }
    sliver.store_any(results);
  }

  /// A shorter window is padded with as many of one infinity as of the other, which moves no median.
  KOPIX_INLINE void load(const Indices& centre, Line& line) const {
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Shared; ++i)
      line[unshared + i] = static_cast<Working>(i % 2 == 0 ? infinity : -infinity);
    source.load_line<unshared>(
        {centre[frame_axis], centre[row_axis] - size / 2, centre[col_axis], centre[channel_axis]}, size,
        constant, line);
  }

  /// The 2 * Reach + 1 middle values of each window.
  template <int Reach>
  KOPIX_INLINE static Block<Working, 2 * Reach + 1, rows> middles_of(const Line& line) {
    Working shared[Shared];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Shared; ++i) shared[i] = line[unshared + i];
    Network<Shared>::sort(shared);
    Block<Working, 2 * Reach + 1, rows> middles;
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) {
      Working own[unshared];
      KOPIX_UNROLL
      for (int k = 0; k < unshared; ++k) own[k] = line[i + k < unshared ? i + k : i + k + Shared];
      Network<unshared>::sort(own);
      KOPIX_UNROLL
      for (int j = 0; j <= 2 * Reach; ++j)
        middles[i][j] = of_rank(shared, own, (Shared + unshared) / 2 - Reach + j);
    }
    return middles;
  }
};

namespace {

template <class Working, int Shared, class Exec>
bool try_up_to(const Exec& exec, const MedianTask& task) {
  using Functor = LineMedian<WindowTuning<Exec>, Working, Shared>;
  if (task.window.row > Shared + Functor::unshared) return false;
  run_window_over(
      exec, task.operation, task.source, task.destination,
      Functor{Sampler(task.source, task.border), task.origin, static_cast<int>(task.window.row),
              static_cast<Working>(task.border_value), !is_integer(task.source.type), task.despeckling});
  return true;
}

}  // namespace

template <class Exec>
bool try_median_line(const Exec& exec, const MedianTask& task) {
  // Slivers must run along the window. Neighbouring threads follow memory either way.
  const MedianTask upright = task.window.row == 1 ? task.transposed() : task;
  if (upright.window.col > 1) return false;
  return with_type_in(TypeList<float, double>{}, working_type(task.source.type), [&](auto zero) {
    using Working = decltype(zero);
    return try_up_to<Working, 8>(exec, upright) || try_up_to<Working, 20>(exec, upright) ||
           try_up_to<Working, 32>(exec, upright);
  });
}

#define KOPIX_INSTANTIATE(Exec) template bool try_median_line(const Exec&, const MedianTask&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
