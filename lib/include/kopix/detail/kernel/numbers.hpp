#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/instructions.hpp>

namespace kopix::detail {

template <class T>
KOPIX_INLINE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOPIX_INLINE T larger(T a, T b) {
  return a < b ? b : a;
}

/// The low bits of a result that is known to be a whole number in the range of an integer destination.
enum class FittingInteger : std::uint32_t {};

/// Converts a result to a stored element. Integers are rounded to nearest, ties to even, and saturated; NaN
/// gives 0.
template <class To, class From>
KOPIX_INLINE To narrow(From value) {
  if constexpr (std::is_same_v<To, From> || std::is_same_v<From, FittingInteger> ||
                std::is_floating_point_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    using Real = std::conditional_t<std::is_same_v<From, float> && sizeof(To) < 4, float, double>;
    return round_saturate<To>(static_cast<Real>(value));
  } else if constexpr (std::is_signed_v<From>) {
    return static_cast<To>(smaller<std::int64_t>(larger<std::int64_t>(value, lowest_of<To>), highest_of<To>));
  } else {
    return static_cast<To>(smaller<std::uint64_t>(value, highest_of<To>));
  }
}

/// Converts a stored element to a type that holds all of its values.
template <class To, class From>
KOPIX_INLINE To widened(From value) {
  if constexpr (compiling_for_device && std::is_same_v<To, float> && std::is_unsigned_v<From> &&
                sizeof(From) < 4) {
    // As in widen_words, an addition replaces the GPU's slower conversion instruction.
    return same_bits<float>(0x4B00'0000U | value) - 0x1p23F;
  } else {
    return static_cast<To>(value);
  }
}

struct Division {
  int quotient;
  int remainder;
};

/// Divides numbers under 2^15 by another. Unlike FastDivisor, it is cheap to set up in a kernel.
class SmallDivisor {
 public:
  KOPIX_INLINE explicit SmallDivisor(int divisor)
      : m_divisor(divisor), m_multiplier(0x8000'0000U / static_cast<std::uint32_t>(divisor) + 1) {}

  [[nodiscard]] KOPIX_INLINE int divisor() const { return m_divisor; }

  [[nodiscard]] KOPIX_INLINE Division divide(int value) const {
    const auto whole =
        static_cast<int>(std::uint64_t{2 * static_cast<std::uint32_t>(value)} * m_multiplier >> 32U);
    return {whole, value - whole * m_divisor};
  }

 private:
  int m_divisor;
  std::uint32_t m_multiplier;
};

/// Divides numbers under 2^31 by a constant, with a multiplication and a shift.
class FastDivisor {
 public:
  FastDivisor() = default;
  explicit FastDivisor(std::int64_t divisor) : m_divisor(static_cast<int>(divisor)) {
    while ((std::int64_t{1} << m_shift) < divisor) ++m_shift;
    m_multiplier = static_cast<std::uint32_t>((((std::int64_t{1} << m_shift) - divisor) << 32) / divisor + 1);
  }

  [[nodiscard]] KOPIX_INLINE int divisor() const { return m_divisor; }

  [[nodiscard]] KOPIX_INLINE Division divide(int value) const {
    const auto bits = static_cast<std::uint32_t>(value);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{bits} * m_multiplier >> 32U);
    const auto whole = static_cast<int>((high + bits) >> m_shift);
    return {whole, value - whole * m_divisor};
  }

 private:
  int m_divisor = 1;
  std::uint32_t m_multiplier = 1;
  unsigned m_shift = 0;
};

}  // namespace kopix::detail
