#include <kopix/detail/backend/instructions.hpp>

#include "backend/dispatch.hpp"
#include "engine/selection.hpp"
#include "engine/window/crossed_layouts.hpp"
#include "engine/window/nan_filler.hpp"
#include "engine/window/sampler.hpp"
#include "ops/rank/median_task.hpp"

namespace kopix::detail {

/// The median by selection networks, of a source that holds T. Each row is sorted once, and serves the Size
/// windows that contain it. Elements of 1 or 2 bytes are packed two to a register, one from the upper half of
/// the sliver and one from the lower, so that each comparison serves two results.
template <class Tuning, class T, int Size>
struct NetworkMedian {
  static constexpr SliverTuning tuning = Tuning::network_median(Size, sizeof(T));
  static constexpr int rows = tuning.length;
  static constexpr int radius = Size / 2;
  static constexpr bool paired = sizeof(T) < 4;
  static constexpr int sorted_rows = paired ? rows / 2 : rows;
  using Sorted = std::conditional_t<paired, HalfWords<std::is_signed_v<T>>, T>;
  using Window = std::conditional_t<paired, int, T>[rows + Size - 1][Size];
  using Results = Block<T, 1, rows>;

  Sampler source;
  Origin origin;
  T constant;
  Despeckling despeckling;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    Window window;
    source.load_window<rows, Size>(
        {at[frame_axis], at[row_axis] + origin.row, at[col_axis] + origin.col, at[channel_axis]}, constant,
        window);
    if constexpr (std::is_floating_point_v<T>) {
      const auto pixel = [&](int k) KOPIX_INLINE_LAMBDA { return window[k / Size][k % Size]; };
      if (here_or_nearby(any_is_nan<(rows + Size - 1) * Size>(pixel)))
        return finish(sliver, window, medians_without_nan(window));
    }
    finish(sliver, window, medians(window));
  }

  template <class Result>
  KOPIX_INLINE void finish(const Sliver& sliver, const Window& window, Block<Result, 1, rows> results) const {
    if (despeckling.enabled) {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < rows; ++i) {
        const auto centre = static_cast<T>(window[i + radius][radius]);
        if (despeckling.keeps(centre, results[i][0])) results[i][0] = centre;
      }
    }
    sliver.store_any(results);
  }

  KOPIX_INLINE static Results medians(const Window& window) {
    Sorted lines[sorted_rows + Size - 1][Size];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < sorted_rows + Size - 1; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Size; ++j) {
        if constexpr (paired) {
          lines[i][j] = Sorted(window[i][j], window[i + sorted_rows][j]);
        } else {
          lines[i][j] = window[i][j];
        }
      }
      Network<Size>::sort(lines[i]);
    }
    Results results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < sorted_rows; ++i) {
      const Sorted median = median_of_sorted_rows<Size>(lines + i);
      if constexpr (paired) {
        results[i][0] = static_cast<T>(median.bits);
        results[i + sorted_rows][0] = static_cast<T>(median.bits >> 16U);
      } else {
        results[i][0] = median;
      }
    }
    return results;
  }

  /// Each window is a run of consecutive values when they are taken row by row.
  KOPIX_INLINE static Block<double, 1, rows> medians_without_nan(const Window& window) {
    NanFiller<T> filler;
    NanFiller<T> before_row[rows + Size];
    T lines[rows + Size - 1][Size];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows + Size - 1; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Size; ++j) lines[i][j] = filler(window[i][j]);
      before_row[i + 1] = filler;
      Network<Size>::sort(lines[i]);
    }
    Block<double, 1, rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i) {
      results[i][0] = NanFiller<T>::median(before_row[i], before_row[i + Size],
                                           middle_of_sorted_rows<1, Size>(lines + i));
    }
    return results;
  }
};

namespace {

template <class T, int Size, class Exec>
bool try_size(const Exec& exec, const MedianTask& task) {
  if (task.window != WindowSize{Size, Size}) return false;
  run_window_over(exec, task.operation, task.source, task.destination,
                  NetworkMedian<WindowTuning<Exec>, T, Size>{Sampler(task.source, task.border), task.origin,
                                                             narrow<T>(task.border_value), task.despeckling});
  return true;
}

}  // namespace

template <class Exec>
bool try_median_network(const Exec& exec, const MedianTask& task) {
  return with_type(task.source.type, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (working_type(element_type_of<T>) == ElementType::f32) {
      if (try_size<T, 7>(exec, task)) return true;
    }
    return try_size<T, 3>(exec, task) || try_size<T, 5>(exec, task);
  });
}

#define KOPIX_INSTANTIATE(Exec) template bool try_median_network(const Exec&, const MedianTask&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
