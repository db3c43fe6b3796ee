#pragma once

#include "engine/selection.hpp"

namespace kopix::detail {

/// Whether value_at(i) is NaN for any i below Count.
template <int Count, class ValueAt>
KOPIX_INLINE bool any_is_nan(const ValueAt& value_at) {
  static_assert(Count % 2 == 0);
  bool found = false;
  KOPIX_UNROLL_ON_DEVICE
  for (int i = 0; i < Count; i += 2) {
    // This becomes one instruction, which tests both.
    const bool at_most = value_at(i) <= value_at(i + 1);
    const bool above = value_at(i) > value_at(i + 1);
    found |= !(at_most || above);
  }
  return found;
}

/// Lets a network of fixed size skip NaN, by replacing them with +inf and -inf in turn.
///
/// Any run of consecutive values with an even number of NaN then keeps its median. With an odd number, the
/// true median lies midway between the run's and its neighbour on the side of the rarer infinity. That is NaN
/// if the run holds nothing else.
template <class T>
class NanFiller {
 public:
  KOPIX_INLINE T operator()(T value) {
    const bool missing = Kokkos::isnan(value);
    const T filled = missing ? m_next : value;
    m_next = missing ? -m_next : m_next;
    return filled;
  }

  /// The median of the run that was filled between the states `start` and `end`, from its middle three
  /// values.
  KOPIX_INLINE static double median(const NanFiller& start, const NanFiller& end, const Pack<T, 3>& middle) {
    const T neighbour = start.m_next > 0 ? middle[0] : middle[2];
    return midway(middle[1], start.m_next == end.m_next ? middle[1] : neighbour);
  }

 private:
  T m_next = static_cast<T>(infinity);
};

}  // namespace kopix::detail
