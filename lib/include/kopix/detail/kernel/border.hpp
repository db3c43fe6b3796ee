#pragma once

#include <algorithm>
#include <cstdint>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/options/border.hpp>

namespace kopix::detail {

/// Maps an index past either end of a line to the element that stands for it.
class BorderMap {
 public:
  /// The index that stands for any place past the ends if the border is constant.
  static constexpr std::int64_t outside = -1;

  /// The line has `elements` elements, and each pixel is `group` adjacent ones, such as interleaved channels.
  BorderMap(Border border, std::int64_t elements, int group = 1)
      : m_elements(elements), m_pixels(elements / group), m_group(group), m_border(border) {
    // The period must fit an int. No index lies anywhere near 2^28 pixels past an end, so capping the length
    // there changes no result.
    const std::int64_t pixels = std::min<std::int64_t>(m_pixels, 1 << 28);
    const std::int64_t period = border == Border::reflect  ? 2 * pixels
                                : border == Border::mirror ? 2 * pixels - 2
                                                           : pixels;
    m_period = FastDivisor(border == Border::nearest ? 1 : std::max<std::int64_t>(period, 1));
  }

  KOPIX_INLINE std::int64_t operator()(std::int64_t index) const {
    if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(m_elements)) return index;
    if (m_border == Border::constant) return outside;
    const bool before = index < 0;
    const auto [overshoot, within_pixel] =
        m_group.divide(static_cast<int>(before ? -1 - index : index - m_elements));
    const int skipped_edge = m_border == Border::mirror ? 1 : 0;
    const int phase = m_period.divide(overshoot + skipped_edge).remainder;
    const int pixels_in = phase < m_pixels ? phase : m_period.divisor() - 1 + skipped_edge - phase;

    const int group = m_group.divisor();
    const int channel = before ? group - 1 - within_pixel : within_pixel;
    const bool from_start = before != (m_border == Border::wrap);
    return (from_start ? pixels_in : m_pixels - 1 - pixels_in) * group + channel;
  }

  /// Returns `load_at(i)`, where i is the element that stands for `index`, or `constant` if there is none.
  template <class T, class LoadAt>
  [[nodiscard]] KOPIX_INLINE T load(std::int64_t index, T constant, const LoadAt& load_at) const {
    const std::int64_t mapped = (*this)(index);
    return mapped == outside ? constant : static_cast<T>(load_at(mapped));
  }

 private:
  std::int64_t m_elements;
  std::int64_t m_pixels;
  FastDivisor m_group;
  FastDivisor m_period;
  Border m_border;
};

}  // namespace kopix::detail
