#pragma once

#include <cstdint>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// Splits a work item's number into one index per axis, as an odometer splits a distance into digits. For
/// each track it returns the sum of index * step over the axes. A track is any quantity that is linear in the
/// indices, such as an operand's offset.
template <int Tracks>
class Odometer {
 public:
  /// Axes come fastest first.
  template <class StepOfTrack>
  void add_axis(std::int64_t count, const StepOfTrack& step_of_track) {
    if (count == 1) return;
    m_counts[m_rank] = FastDivisor(count);
    for (int track = 0; track < Tracks; ++track) m_steps[m_rank][track] = step_of_track(track);
    ++m_rank;
  }

  KOPIX_INLINE void read(int number, std::int64_t (&sums)[Tracks]) const {
    KOPIX_UNROLL
    for (int track = 0; track < Tracks; ++track) sums[track] = 0;
    KOPIX_UNROLL
    for (int axis = 0; axis < axis_count; ++axis) {
      if (axis >= m_rank) break;
      const auto [rest, digit] = m_counts[axis].divide(number);
      KOPIX_UNROLL
      for (int track = 0; track < Tracks; ++track)
        sums[track] += static_cast<std::uint32_t>(digit) * m_steps[axis][track];
      number = rest;
    }
  }

 private:
  int m_rank = 0;
  FastDivisor m_counts[axis_count];
  std::int64_t m_steps[axis_count][Tracks] = {};
};

}  // namespace kopix::detail
