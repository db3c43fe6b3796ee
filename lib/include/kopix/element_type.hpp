#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string_view>
#include <type_traits>

namespace kopix {

enum class ElementType : std::uint8_t { u8, u16, i16, u32, i32, f32, f64 };

namespace detail {

template <class... Types>
struct TypeList {};

/// In the order of ElementType. All dispatch is generated from this list.
using AllTypes =
    TypeList<std::uint8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t, float, double>;

template <class T, class... Types>
constexpr int position_in(TypeList<Types...> /*list*/) {
  int position = 0;
  return ((std::is_same_v<T, Types> || (++position, false)) || ...) ? position : -1;
}

}  // namespace detail

template <class T>
concept Element = detail::position_in<std::remove_const_t<T>>(detail::AllTypes{}) >= 0;

template <Element T>
inline constexpr ElementType element_type_of =
    static_cast<ElementType>(detail::position_in<std::remove_const_t<T>>(detail::AllTypes{}));

inline constexpr std::array element_types{ElementType::u8,  ElementType::u16, ElementType::i16,
                                          ElementType::u32, ElementType::i32, ElementType::f32,
                                          ElementType::f64};

namespace detail {

template <class Visitor, class First, class... Rest>
constexpr decltype(auto) with_type_in(TypeList<First, Rest...> /*list*/, ElementType type,
                                      Visitor&& visitor) {
  if constexpr (sizeof...(Rest) > 0) {
    if (type != element_type_of<First>) return with_type_in(TypeList<Rest...>{}, type, visitor);
  }
  return visitor(First{});
}

}  // namespace detail

/// Calls `visitor` with a zero of the C++ type that `type` names.
template <class Visitor>
constexpr decltype(auto) with_type(ElementType type, Visitor&& visitor) {
  return detail::with_type_in(detail::AllTypes{}, type, visitor);
}

constexpr std::int64_t size_of(ElementType type) {
  return with_type(type, [](auto zero) { return static_cast<std::int64_t>(sizeof zero); });
}

constexpr bool is_integer(ElementType type) {
  return with_type(type, [](auto zero) { return std::is_integral_v<decltype(zero)>; });
}

constexpr std::string_view name_of(ElementType type) {
  constexpr std::array<std::string_view, element_types.size()> names{"u8",  "u16", "i16", "u32",
                                                                     "i32", "f32", "f64"};
  return names.at(static_cast<std::size_t>(type));
}

inline std::ostream& operator<<(std::ostream& out, ElementType type) {
  return out << name_of(type);
}

/// The type that arithmetic runs in: f32, or f64 if an operand is f64 or a 32-bit integer.
template <class... Types>
  requires(std::is_same_v<Types, ElementType> && ...)
constexpr ElementType working_type(Types... operands) {
  return ((operands == ElementType::f32 || size_of(operands) < 4) && ...) ? ElementType::f32
                                                                          : ElementType::f64;
}

}  // namespace kopix
