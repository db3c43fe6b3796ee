#include "engine/fft/plan/fft_blueprint.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/error.hpp>

namespace kopix::detail {
namespace {

void check_lengths(std::string_view operation, const Shape& shape, FftAxes axes) {
  const std::int64_t longest =
      std::max(axes == FftAxes::horizontal ? 0 : shape.rows, axes == FftAxes::vertical ? 0 : shape.cols);
  if (longest > max_fft_length) {
    fail(operation, "the signal is ", shape, ", but a transform takes at most ", max_fft_length,
         " points along an axis");
  }
}

/// A schedule never runs along the channels.
int contiguous_axis_of(const Region& region) {
  return fastest_axis(region.sliced(channel_axis, 0, 1));
}

}  // namespace

FftBlueprint::FftBlueprint(std::string_view operation, const Shape& signal_shape, ElementType signal_type,
                           const FftOptions& options, const TileTuning& tuning, std::int64_t batch_bytes)
    : m_signal_shape(signal_shape),
      m_spectrum_shape(is_complex(signal_type) ? signal_shape
                                               : half_spectrum_shape(signal_shape, options.axes)),
      m_options(options),
      m_real(!is_complex(signal_type)),
      m_precision(working_type(signal_type)) {
  check_shape(operation, signal_shape);
  if (signal_shape.empty()) return;
  check_lengths(operation, signal_shape, options.axes);

  const PerAxis extents = per_axis(signal_shape);
  const bool both_axes = options.axes == FftAxes::both;
  const std::int64_t frame_bytes = signal_shape.elements() / signal_shape.frames * 2 * size_of(m_precision);
  const std::int64_t batches =
      divide_up(signal_shape.frames, std::max<std::int64_t>(batch_bytes / frame_bytes, 1));
  m_frames_at_once = divide_up(signal_shape.frames, batches);
  for (const int contiguous : {col_axis, row_axis, frame_axis}) {
    const bool is_needed = contiguous == frame_axis ? m_frames_at_once > 1
                                                    : extents[contiguous] > 1 ||
                                                          (contiguous == col_axis && extents[row_axis] == 1);
    if (!is_needed) continue;
    const int first_axis =
        both_axes && !m_real && contiguous != frame_axis ? contiguous : halved_axis(options.axes);
    m_schedules.push_back(plan_fft({extents, first_axis, both_axes, m_real, contiguous}, tuning, m_tables));
  }
  check_launches(operation);
  lay_out_workspace();
}

void FftBlueprint::check_launches(std::string_view operation) const {
  for (const FftSchedule& schedule : m_schedules) {
    for (const FftPass& pass : schedule.filter) {
      std::int64_t lines = m_signal_shape.channels;
      for (const LineDigit& digit : pass.digits) lines *= digit.count;
      if (lines > max_work_items || pass.digits.size() + 2 > max_line_digits ||
          pass.steps.size() > max_fft_steps) {
        fail(operation, "the signal is ", m_signal_shape, ", and one frame of it is too large to transform");
      }
    }
  }
}

void FftBlueprint::lay_out_workspace() {
  std::int64_t home_points = 0;
  std::int64_t wide_points = 0;
  for (const FftSchedule& schedule : m_schedules) {
    home_points = std::max(home_points, schedule.home_strides[frame_axis]);
    for (const PerAxis& strides : schedule.wide_strides)
      wide_points = std::max(wide_points, strides[frame_axis]);
  }
  const auto append = [&](std::int64_t bytes) {
    constexpr std::int64_t cache_line = 128;
    return m_bytes += round_up(bytes, cache_line);
  };
  const std::int64_t point_bytes = 2 * size_of(m_precision);
  m_entries_offset = append(static_cast<std::int64_t>(m_tables.factor_count()) * point_bytes);
  m_home_offset = append(std::ssize(m_tables.entries()) * std::int64_t{sizeof(std::uint32_t)});
  m_wide_offset = append(m_frames_at_once * home_points * point_bytes);
  append(m_frames_at_once * wide_points * point_bytes);
}

double FftBlueprint::scale(bool inverse) const {
  const auto points = static_cast<double>((m_options.axes == FftAxes::horizontal ? 1 : m_signal_shape.rows) *
                                          (m_options.axes == FftAxes::vertical ? 1 : m_signal_shape.cols));
  if (m_options.norm == FftNorm::ortho) return 1 / std::sqrt(points);
  return (m_options.norm == FftNorm::backward) == inverse ? 1 / points : 1;
}

FftRoute FftBlueprint::route_for(const Region& first, const Region& last, bool filters) const {
  const int last_axis = contiguous_axis_of(last);
  const int axis = filters && last_axis == frame_axis ? frame_axis : contiguous_axis_of(first);
  const auto found = std::ranges::find(m_schedules, axis, &FftSchedule::contiguous_axis);
  const FftSchedule& schedule = found == m_schedules.end() ? m_schedules.front() : *found;
  // A pass turns the data round at no cost if its lines run along memory on one side. So if the result lies
  // along the first pass's axis, the buffers do too.
  return {schedule,
          schedule.contiguous_axis == frame_axis && (filters || last_axis != schedule.forward.front().axis)};
}

Planes FftBlueprint::buffer(std::byte* workspace, const FftRoute& route, const FftPass& pass, FftBuffer which,
                            std::int64_t frames) const {
  const bool is_home = which == FftBuffer::home;
  PerAxis strides = is_home ? route.schedule.home_strides : route.schedule.wide_strides[pass.axis];
  if (route.interleaves_frames) {
    // The rows come next, as they do in a LayoutLeft View.
    strides[col_axis] =
        strides[row_axis] == 1 ? strides[col_axis] : strides[channel_axis] / strides[row_axis];
    strides[row_axis] = 1;
    for (std::int64_t& stride : strides) stride *= frames;
    strides[frame_axis] = 1;
  }
  // The rows and columns can be left at 1, since a pass takes those extents from the schedule.
  return planes_of({workspace + (is_home ? m_home_offset : m_wide_offset),
                    complex_type(m_precision),
                    {frames, 1, 1, m_signal_shape.channels},
                    strides});
}

}  // namespace kopix::detail
