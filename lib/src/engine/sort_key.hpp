#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/compiler.hpp>

namespace kopix::detail {

template <class T>
using KeyOf =
    std::conditional_t<sizeof(T) == 1, std::uint8_t,
                       std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                          std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
inline constexpr KeyOf<T> sign_bit = std::is_signed_v<T> ? KeyOf<T>{1} << (8 * sizeof(T) - 1) : 0;

/// Maps a value to an unsigned integer, so that the integers have the same order as the values.
template <class T>
KOPIX_INLINE KeyOf<T> key_of(T value) {
  const auto bits = same_bits<KeyOf<T>>(value);
  const bool backwards = std::is_floating_point_v<T> && (bits & sign_bit<T>) != 0;
  return static_cast<KeyOf<T>>(backwards ? ~bits : bits ^ sign_bit<T>);
}

template <class T>
KOPIX_INLINE T value_of(KeyOf<T> key) {
  const bool backwards = std::is_floating_point_v<T> && (key & sign_bit<T>) == 0;
  return same_bits<T>(static_cast<KeyOf<T>>(backwards ? ~key : key ^ sign_bit<T>));
}

}  // namespace kopix::detail
