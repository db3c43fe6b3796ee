#pragma once

#include <cmath>
#include <type_traits>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/detail/special_values.hpp>

// The two ways in which a window's pixels become one value. Each has a `start`, which changes nothing that it
// is `joined` with, and takes a pixel with its weight in `with`.

namespace kopix::detail {

struct Summing {
  template <class T>
  static constexpr T start = 0;

  template <class T>
  KOPIX_INLINE static T joined(T one, T other) {
    return one + other;
  }

  template <class T>
  KOPIX_INLINE static T with(T sum, T value, T weight) {
    return multiply_add(value, weight, sum);
  }

  template <class T>
  KOPIX_INLINE static T finished(T sum, T /*weight*/) {
    return sum;
  }
};

/// The greatest value that is not NaN or, with weights of -1, the least.
struct Maximising {
  template <class T>
  static constexpr T start = static_cast<T>(not_a_number);

  template <class T>
  KOPIX_INLINE static T joined(T one, T other) {
    if constexpr (compiling_for_device && std::is_same_v<T, float>) {
      return fmaxf(one, other);
    } else if constexpr (std::is_floating_point_v<T>) {
      // A CPU's fmax is a call.
      return other > one || std::isnan(one) ? other : one;
    } else {
      return larger(one, other);
    }
  }

  template <class T>
  KOPIX_INLINE static T with(T greatest, T value, T weight) {
    return joined(greatest, value * weight);
  }

  template <class T>
  KOPIX_INLINE static T finished(T greatest, T weight) {
    return greatest * weight;
  }
};

}  // namespace kopix::detail
