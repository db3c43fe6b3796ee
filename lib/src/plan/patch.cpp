#include <kopix/detail/plan/patch.hpp>

#include <algorithm>
#include <bit>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {

Patch::Patch(const PerAxis& extents, const Region& followed)
    : m_extents(extents), m_order(axes_by_distance(followed)) {}

Patch& Patch::widen(std::initializer_list<int> axes, int total_bits) {
  for (const int axis : m_order) {
    if (std::ranges::find(axes, axis) == axes.end()) continue;
    const auto covering = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(m_extents[axis] - 1)));
    m_first_bits.at(axis) = m_total_bits;
    m_bits.at(axis) = std::clamp(total_bits - m_total_bits, 0, covering);
    m_total_bits += m_bits.at(axis);
  }
  return *this;
}

Patch& Patch::widen_for_volume(int fast_bits) {
  const bool by_frames = std::ranges::find(m_order, frame_axis) < std::ranges::find(m_order, col_axis);
  return widen({channel_axis, by_frames ? frame_axis : col_axis}, fast_bits)
      .widen({by_frames ? col_axis : frame_axis}, 8);
}

Region Patch::grid() const {
  PerAxis counts{};
  for (int axis = 0; axis < axis_count; ++axis)
    counts[axis] = divide_up(m_extents[axis], std::int64_t{1} << m_bits.at(axis));
  return ordered_grid(counts, m_order);
}

PerAxis sliver_grid(const Region& destination, int length) {
  PerAxis extents = destination.extents;
  extents[row_axis] = divide_up(extents[row_axis], length);
  return extents;
}

}  // namespace kopix::detail
