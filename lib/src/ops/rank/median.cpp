#include <kopix/median.hpp>

#include <algorithm>
#include <cmath>

#include <kopix/convert.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/crossed_layouts.hpp"
#include "ops/rank/median_task.hpp"

namespace kopix::detail {
namespace {

/// The task for `count` rows or columns of the destination, from `first`.
MedianTask part_of(MedianTask task, int axis, std::int64_t first, std::int64_t count) {
  task.destination = task.destination.sliced(axis, first, count);
  (axis == row_axis ? task.origin.row : task.origin.col) += first;
  return task;
}

/// Computes the results whose windows pass the source's edges as f64, and returns the task that remains.
template <class Exec>
MedianTask run_edges_as_doubles(const Exec& exec, MedianTask task) {
  for (const int axis : {row_axis, col_axis}) {
    const std::int64_t extent = task.destination.extents[axis];
    const std::int64_t origin = axis == row_axis ? task.origin.row : task.origin.col;
    const std::int64_t radius = (axis == row_axis ? task.window.row : task.window.col) / 2;
    const std::int64_t first = std::clamp<std::int64_t>(radius - origin, 0, extent);
    const std::int64_t end = std::clamp(task.source.extents[axis] - radius - origin, first, extent);
    if (first > 0) run_median_tiles(exec, part_of(task, axis, 0, first), true);
    if (end < extent) run_median_tiles(exec, part_of(task, axis, end, extent - end), true);
    task = part_of(task, axis, first, end - first);
    if (first == end) break;
  }
  task.border_value = 0;
  return task;
}

Origin origin_of(const WindowSpec& spec) {
  const auto centre = [&](int axis) { return spec.first[axis] + spec.size[axis] / 2; };
  return {centre(row_axis), centre(col_axis), centre(frame_axis)};
}

/// A window that is flat along the rows or the columns lies in one frame of a view with swapped axes.
template <class Exec>
void run_across_frames(const Exec& exec, std::string_view operation, const Region& source,
                       const Region& destination, const MedianOptions& options, const WindowSize& window,
                       std::optional<Tolerance> tolerance) {
  const WindowSpec spec =
      make_window_spec(operation, {"source", source}, destination, {options.depth, window.row, window.col, 1},
                       surroundings_of(options));
  if (destination.empty()) return;
  const Despeckling despeckling{tolerance.has_value(), tolerance.value_or(Tolerance{})};
  if (spec.size == PerAxis{3, 3, 3, 1}) return run_median_cube(exec, spec, despeckling);
  if (window.row > 1 && window.col > 1) {
    // A tile is longest along its columns.
    const int fastest = fastest_axis(destination.sliced(channel_axis, 0, 1));
    const WindowSpec turned = spec.swapped(col_axis, fastest);
    return run_median_tiles(exec,
                            {operation,
                             turned.source,
                             turned.destination,
                             origin_of(turned),
                             {turned.size[row_axis], turned.size[col_axis]},
                             turned.border,
                             turned.border_value,
                             despeckling,
                             turned.size[frame_axis]},
                            !holds_exactly(source.type, spec.border_value));
  }
  const WindowSpec flat = spec.swapped(frame_axis, window.row == 1 ? row_axis : col_axis);
  MedianOptions of_frames = options;
  of_frames.origin = origin_of(flat);
  of_frames.horizontal = flat.size[col_axis];
  of_frames.vertical = flat.size[row_axis];
  of_frames.depth = 1;
  run_median(exec, operation, flat.source, flat.destination, of_frames, tolerance);
}

}  // namespace

template <class Exec>
void run_median(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
                const MedianOptions& options, std::optional<Tolerance> tolerance) {
  const WindowSize window = checked_window(operation, options);
  if (options.depth > 1)
    return run_across_frames(exec, operation, source, destination, options, window, tolerance);
  check_destination(operation, destination);
  const Region matched = match_window_source(operation, "source", source, destination, options.origin);
  if (destination.empty()) return;

  MedianTask task{.operation = operation,
                  .source = matched,
                  .destination = destination,
                  .origin = options.origin.value_or(Origin{}),
                  .window = window,
                  .border = options.border,
                  .border_value = options.border == Border::constant ? options.border_value : 0,
                  .despeckling = {tolerance.has_value(), tolerance.value_or(Tolerance{})}};
  // The matched source starts at the destination's first frame.
  task.origin.frame = 0;
  if (window == WindowSize{1, 1}) {
    const Region covered = matched.sliced(row_axis, task.origin.row, destination.extents[row_axis])
                               .sliced(col_axis, task.origin.col, destination.extents[col_axis]);
    return run_convert(exec, operation, covered, destination, {});
  }
  // Slivers should cross the destination's fastest axis. If that is the frames, they can cross the source's
  // too.
  const bool by_source = fastest_axis(destination) == frame_axis && fastest_axis(matched) != frame_axis;
  if (WindowImages(matched, by_source ? matched : destination).transposed) task = task.transposed();
  // The kernels compare pixels in the source's type, which cannot hold every border, such as NaN round u16.
  if (!holds_exactly(source.type, task.border_value)) task = run_edges_as_doubles(exec, task);
  if (task.destination.empty()) return;
  if (try_median_packs(exec, task) || try_median_network(exec, task) || try_median_line(exec, task)) return;
  run_median_tiles(exec, task, false);
}

#define KOPIX_INSTANTIATE(Exec)                                                         \
  template void run_median(const Exec&, std::string_view, const Region&, const Region&, \
                           const MedianOptions&, std::optional<Tolerance>);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
