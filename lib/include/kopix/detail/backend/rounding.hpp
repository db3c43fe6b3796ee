#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/compiler.hpp>

// Arithmetic that rounds in a known way, on every processor.

namespace kopix::detail {

/// a * b + c, fused where the processor can.
template <class T>
KOPIX_INLINE T multiply_add(T a, T b, T c) {
#if defined(KOPIX_ON_DEVICE) || defined(__FP_FAST_FMA)
  if constexpr (std::is_same_v<T, float>) {
    return fmaf(a, b, c);
  } else if constexpr (std::is_same_v<T, double>) {
    return fma(a, b, c);
  } else
#endif
  {
    return a * b + c;
  }
}

/// value / divisor for a whole divisor, given its rounded reciprocal.
template <bool Finite, class T>
KOPIX_INLINE T quotient(T value, T divisor, [[maybe_unused]] T reciprocal) {
#ifdef KOPIX_ON_DEVICE
  // One Newton step on the exact remainder rounds correctly for divisors under 2^22 (f32) or 2^51 (f64), at a
  // third of a division's cost. An infinite value leaves a NaN remainder, which fmax drops. The remainder's
  // sign is the one that keeps -0.
  const T estimate = value * reciprocal;
  T remainder = multiply_add(estimate, divisor, -value);
  if constexpr (!Finite) remainder = fmax(remainder, static_cast<T>(sizeof(T) == 4 ? -FLT_MAX : -DBL_MAX));
  return multiply_add(-remainder, reciprocal, estimate);
#else
  return value / divisor;
#endif
}

/// whole + word, exactly, where `whole` lies between -2^52 and 0.
KOPIX_INLINE double add_word(double whole, std::uint32_t word) {
  // The word is written into the mantissa of 2^52, because a GPU converts integers much more slowly than it
  // adds.
  return same_bits<double>(0x4330'0000'0000'0000U | word) + (whole - 0x1p52);
}

template <class Integer>
inline constexpr std::int64_t highest_of =
    (std::int64_t{1} << (8 * sizeof(Integer) - std::is_signed_v<Integer>)) - 1;
template <class Integer>
inline constexpr std::int64_t lowest_of = std::is_signed_v<Integer> ? -highest_of<Integer> - 1 : 0;

/// The constant of the "magic add". A sum with it has no bits left for a fraction, so the low bits of its
/// mantissa are the other term, rounded to an integer. Unlike a conversion, the addition runs at full rate on
/// a GPU and vectorises on every x86-64.
template <class Real>
inline constexpr Real rounding_bias = sizeof(Real) == 4 ? 0x1.8p23 : 0x1.8p52;

template <class Real>
KOPIX_INLINE std::uint32_t low_mantissa_bits(Real biased) {
  return static_cast<std::uint32_t>(
      same_bits<std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>>(biased));
}

}  // namespace kopix::detail
