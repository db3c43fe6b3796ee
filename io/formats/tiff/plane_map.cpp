#include "io/formats/tiff/plane_map.hpp"

#include <algorithm>

namespace kopix::io {

std::int64_t count_of(const StackAxes& axes) {
  constexpr std::int64_t most = std::int64_t{1} << 62;
  std::int64_t count = 1;
  for (const StackAxis& axis : axes) count = axis.extent > most / count ? most : count * axis.extent;
  return count;
}

void PlaneMap::append(PagePlace start, std::int64_t count) {
  if (!m_runs.empty()) {
    Run& last = m_runs.back();
    if (start == PagePlace{last.start.file, last.start.page + last.count}) {
      last.count += count;
      return;
    }
  }
  m_runs.push_back({planes(), count, start});
}

void PlaneMap::set_axes(const StackAxes& axes) {
  m_axes = axes;
  std::erase_if(*m_axes, [](const StackAxis& axis) { return axis.extent == 1; });
  m_frame_steps.clear();
  m_plane_steps.clear();
  std::int64_t stride = 1;
  for (std::size_t at = m_axes->size(); at-- > 0;) {
    const StackAxis& axis = (*m_axes)[at];
    (axis.is_channels() || axis.letter == 'Y' ? m_plane_steps : m_frame_steps).push_back({axis, stride});
    stride *= axis.extent;
  }
  if (m_frame_steps.size() == 2 && m_frame_steps[0].axis.letter == 'T' && m_frame_steps[1].axis.letter == 'Z')
    std::swap(m_frame_steps[0], m_frame_steps[1]);
}

std::int64_t PlaneMap::planes() const {
  return m_runs.empty() ? 0 : m_runs.back().first_plane + m_runs.back().count;
}

StackAxes PlaneMap::axes() const {
  if (m_axes) return *m_axes;
  return planes() > 1 ? StackAxes{{'I', planes()}} : StackAxes{};
}

StackAxes PlaneMap::frame_axes() const {
  if (!m_axes) return axes();
  StackAxes axes;
  for (const Step& step : m_frame_steps) axes.insert(axes.begin(), step.axis);
  return axes;
}

std::int64_t PlaneMap::planes_per_frame() const {
  std::int64_t count = 1;
  for (const Step& step : m_plane_steps) count *= step.axis.extent;
  return count;
}

PagePlace PlaneMap::place_of(std::int64_t frame, std::int64_t plane) const {
  const auto offset_of = [](std::int64_t index, const std::vector<Step>& steps) {
    std::int64_t offset = 0;
    for (const Step& step : steps) {
      offset += index % step.axis.extent * step.stride;
      index /= step.axis.extent;
    }
    return offset;
  };
  const std::int64_t stored =
      m_axes ? offset_of(frame, m_frame_steps) + offset_of(plane, m_plane_steps) : frame;
  const Run& run = *(std::ranges::upper_bound(m_runs, stored, {}, &Run::first_plane) - 1);
  return {run.start.file, run.start.page + stored - run.first_plane};
}

}  // namespace kopix::io
