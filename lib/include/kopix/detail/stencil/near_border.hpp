#pragma once

#include <cstdint>

#include <kopix/detail/kernel/border.hpp>
#include <kopix/options/filter.hpp>

namespace kopix::detail {

/// A BorderMap for the few pixels past an end that direct taps reach. A table takes a quarter of the
/// instructions, which matters since the stencil kernel barely fits a GPU's instruction cache.
class NearBorder {
  /// The taps' radius, as much again for a destination with a margin round the source, and what rounding to
  /// whole runs and slabs adds.
  static constexpr int reach = max_direct_taps - 1 + 16;

 public:
  /// The line has `elements` elements, and each pixel is `group` adjacent ones.
  NearBorder(Border border, std::int64_t elements, int group = 1)
      : m_elements(elements),
        m_group(group),
        m_wraps(border == Border::wrap),
        m_is_constant(border == Border::constant) {
    const std::int64_t pixels = elements / group;
    const BorderMap map(border, pixels);
    for (int k = 0; k < reach && !m_is_constant; ++k)
      m_pixels_in[k] = static_cast<std::uint8_t>(m_wraps ? map(pixels + k) : map(-1 - k));
  }

  /// `IsGrouped` may be false if the group is 1.
  template <bool IsGrouped>
  [[nodiscard]] KOPIX_INLINE std::int64_t map(std::int64_t index) const {
    if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(m_elements)) return index;
    if (m_is_constant) return BorderMap::outside;
    const bool before = index < 0;
    const auto overshoot = static_cast<int>(before ? -1 - index : index - m_elements);
    int elements_in = 0;
    if constexpr (IsGrouped) {
      const auto [pixel, within] = m_group.divide(overshoot);
      elements_in =
          m_pixels_in[pixel] * m_group.divisor() + (m_wraps ? within : m_group.divisor() - 1 - within);
    } else {
      elements_in = m_pixels_in[overshoot];
    }
    return before != m_wraps ? elements_in : m_elements - 1 - elements_in;
  }

 private:
  std::int64_t m_elements;
  FastDivisor m_group;
  /// For each pixel past an end, how far from an end the pixel lies that stands for it.
  std::uint8_t m_pixels_in[reach] = {};
  bool m_wraps;
  bool m_is_constant;
};

}  // namespace kopix::detail
