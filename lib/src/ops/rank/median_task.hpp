#pragma once

#include <Kokkos_Core.hpp>
#include <string_view>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/plan/window_spec.hpp>
#include <kopix/options/median.hpp>

// What the methods of `median` and `despeckle` share.

namespace kopix::detail {

/// The step that `despeckle` adds to a median. It is a run-time switch, so that both operations share their
/// kernels, which are slow to compile.
struct Despeckling {
  bool enabled;
  Tolerance tolerance;

  /// Whether a pixel is close enough to the median of its window to keep its own value.
  [[nodiscard]] KOPIX_INLINE bool keeps(double centre, double median) const {
    const double excess = centre - median;
    return excess <= tolerance.above && -excess <= tolerance.below;
  }
};

/// A median whose arguments have been checked.
struct MedianTask {
  std::string_view operation;
  Region source;
  Region destination;
  Origin origin;
  WindowSize window;
  Border border;
  double border_value;
  Despeckling despeckling;
  /// The window's frames. With more than 1, `origin` also places the destination among the source's frames.
  std::int64_t depth = 1;

  /// The same work on transposed views.
  [[nodiscard]] MedianTask transposed() const {
    MedianTask task = *this;
    task.source = source.swapped(row_axis, col_axis);
    task.destination = destination.swapped(row_axis, col_axis);
    task.origin = {origin.col, origin.row, origin.frame};
    task.window = {window.col, window.row};
    return task;
  }
};

// The methods need a border's value that the source's type can hold. Those that return a bool serve only some
// windows, and say whether they ran.

/// Squares of 3, on large, aligned images of 1- or 2-byte elements.
template <class Exec>
bool try_median_packs(const Exec& exec, const MedianTask& task);

/// Squares of 3, 5 and 7.
template <class Exec>
bool try_median_network(const Exec& exec, const MedianTask& task);

/// Short windows of one row or column, with at least 3 pixels.
template <class Exec>
bool try_median_line(const Exec& exec, const MedianTask& task);

/// Serves any window. With `as_doubles` it compares the pixels as f64, and takes any value for the border.
template <class Exec>
void run_median_tiles(const Exec& exec, const MedianTask& task, bool as_doubles);

/// 3 x 3 x 3, with any value for the border.
template <class Exec>
void run_median_cube(const Exec& exec, const WindowSpec& window, const Despeckling& despeckling);

}  // namespace kopix::detail
