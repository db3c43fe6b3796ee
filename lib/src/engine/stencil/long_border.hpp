#pragma once

#include <cstdint>

#include <kopix/detail/kernel/border.hpp>

namespace kopix::detail {

/// A BorderMap for filters so long that much of what they read lies past an end. Within one length of either
/// end, the map is a straight line, which takes no division.
class LongBorder {
 public:
  LongBorder(Border border, std::int64_t elements)
      : m_map(border, elements),
        m_elements(elements),
        m_reach(border == Border::constant ? 0 : elements - 1),
        m_before(m_map(-1)),
        m_after(m_map(elements)),
        m_slope(border == Border::nearest ? 0
                : border == Border::wrap  ? 1
                                          : -1) {}

  /// If `is_even`, the element that stands for index + i is first + slope * i.
  struct Stretch {
    std::int64_t first;
    int slope;
    bool is_even;
  };

  /// For the indices from `index` to `index + span`.
  [[nodiscard]] KOPIX_INLINE Stretch stretch(std::int64_t index, int span) const {
    const std::int64_t last = index + span;
    if (index >= 0 && last < m_elements) return {index, 1, true};
    if (index < 0) return {m_before + m_slope * (index + 1), m_slope, last < 0 && index >= -m_reach};
    return {m_after + m_slope * (index - m_elements), m_slope,
            index >= m_elements && last < m_elements + m_reach};
  }

  KOPIX_INLINE std::int64_t operator()(std::int64_t index) const {
    const Stretch one = stretch(index, 0);
    return one.is_even ? one.first : m_map(index);
  }

 private:
  BorderMap m_map;
  std::int64_t m_elements;
  std::int64_t m_reach;
  /// The elements that stand for the first index past each end.
  std::int64_t m_before;
  std::int64_t m_after;
  int m_slope;
};

}  // namespace kopix::detail
