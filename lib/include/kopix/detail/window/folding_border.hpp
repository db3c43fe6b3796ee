#pragma once

#include <algorithm>
#include <cstdint>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/options/border.hpp>

namespace kopix::detail {

/// As BorderMap, for a line of up to max_window_extent pixels. It has no branch, so that the loads which
/// follow it overlap.
class FoldingBorder {
 public:
  /// How far from 0 an index may lie.
  static constexpr int reach = 2 * max_window_extent;

  FoldingBorder(Border border, std::int64_t extent) : m_extent(static_cast<int>(extent)) {
    const bool clamps = border == Border::nearest || border == Border::constant;
    const int period = std::max(border == Border::reflect  ? 2 * m_extent
                                : border == Border::mirror ? 2 * m_extent - 2
                                                           : m_extent,
                                1);
    m_period = FastDivisor(period);
    m_lowest = clamps ? 0 : -reach;
    m_highest = clamps ? m_extent - 1 : reach;
    m_bias = static_cast<int>(round_up(reach, period));
    m_turn = border == Border::reflect ? period - 1 : border == Border::mirror ? period : 2 * period;
    m_last_loaded = border == Border::constant ? m_extent - 1 : ~0U;
  }

  [[nodiscard]] KOPIX_INLINE int extent() const { return m_extent; }

  /// The pixel that stands for `index`. It lies inside the line, also for a constant border.
  KOPIX_INLINE int operator()(int index) const {
    const int phase = m_period.divide(smaller(larger(index, m_lowest), m_highest) + m_bias).remainder;
    return smaller(phase, m_turn - phase);
  }

  /// Whether the constant takes the place of that pixel.
  [[nodiscard]] KOPIX_INLINE bool is_constant(int index) const {
    // A negative index becomes a large one.
    const auto wrapped = static_cast<unsigned>(index);
    return wrapped > m_last_loaded;
  }

  /// Whether `count` pixels from `first` all lie inside the line.
  [[nodiscard]] KOPIX_INLINE bool holds(int first, int count) const {
    return first >= 0 && first <= m_extent - count;
  }

 private:
  int m_extent;
  FastDivisor m_period;
  int m_lowest;
  int m_highest;
  /// A multiple of the period that makes every index positive.
  int m_bias;
  /// In the second half of a period, a phase and its pixel add up to this.
  int m_turn;
  unsigned m_last_loaded;
};

}  // namespace kopix::detail
