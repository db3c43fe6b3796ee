#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string_view>
#include <type_traits>

#include <kopix/error.hpp>

// Declared here, so that code which only handles files needs no Kokkos.
namespace Kokkos {
template <class RealType>
class complex;  // NOLINT(readability-identifier-naming): Kokkos's name
}  // namespace Kokkos

namespace kopix {

/// c64 is a pair of f32, and c128 of f64.
enum class ElementType : std::uint8_t { u8, u16, i16, u32, i32, f32, f64, c64, c128 };

namespace detail {

template <class... Types>
struct TypeList {};

/// The real types, in the order of ElementType. All dispatch is generated from this list.
using AllTypes =
    TypeList<std::uint8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t, float, double>;

template <class T>
using AsNumber =
    std::conditional_t<std::is_same_v<const T, const bool>, std::uint8_t, std::remove_const_t<T>>;
static_assert(sizeof(bool) == 1);

using ComplexTypes = TypeList<Kokkos::complex<float>, Kokkos::complex<double>>;

template <class T, class... Types>
constexpr int position_in(TypeList<Types...> /*list*/) {
  int position = 0;
  return ((std::is_same_v<T, Types> || (++position, false)) || ...) ? position : -1;
}

}  // namespace detail

template <class T>
concept Element = detail::position_in<std::remove_const_t<T>>(detail::AllTypes{}) >= 0;

/// For Fourier transforms, and the operations that only move elements.
template <class T>
concept ComplexElement = detail::position_in<std::remove_const_t<T>>(detail::ComplexTypes{}) >= 0;

template <class T>
concept AnyElement = Element<T> || ComplexElement<T> || std::is_same_v<const T, const bool>;

/// A bool counts as a u8 that is 0 or 1.
template <AnyElement T>
inline constexpr ElementType element_type_of =
    static_cast<ElementType>(!ComplexElement<T>
                                 ? detail::position_in<detail::AsNumber<T>>(detail::AllTypes{})
                                 : static_cast<int>(ElementType::c64) +
                                       detail::position_in<std::remove_const_t<T>>(detail::ComplexTypes{}));

constexpr bool is_complex(ElementType type) {
  return type >= ElementType::c64;
}

/// The type of a complex type's parts; a real type is its own.
constexpr ElementType real_type(ElementType type) {
  if (!is_complex(type)) return type;
  return type == ElementType::c64 ? ElementType::f32 : ElementType::f64;
}

constexpr std::string_view name_of(ElementType type) {
  constexpr std::array<std::string_view, 9> names{"u8",  "u16", "i16", "u32", "i32",
                                                  "f32", "f64", "c64", "c128"};
  return names.at(static_cast<std::size_t>(type));
}

/// The real types.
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

/// Calls `visitor` with a zero of the C++ type that `type` names. Throws Error for a complex type.
template <class Visitor>
constexpr decltype(auto) with_type(ElementType type, Visitor&& visitor) {
  if (is_complex(type)) detail::fail("with_type", name_of(type), " is not a real type");
  return detail::with_type_in(detail::AllTypes{}, type, visitor);
}

namespace detail {

/// One byte for each real type, in order. Every call asks for many sizes, and a shift beats a search.
template <class... Types>
constexpr std::uint64_t packed_sizes(TypeList<Types...> /*list*/) {
  return ((std::uint64_t{sizeof(Types)} << 8 * static_cast<int>(element_type_of<Types>)) | ...);
}

}  // namespace detail

constexpr std::int64_t size_of(ElementType type) {
  constexpr std::uint64_t sizes = detail::packed_sizes(detail::AllTypes{});
  const std::int64_t size = static_cast<std::uint8_t>(sizes >> 8 * static_cast<int>(real_type(type)));
  return is_complex(type) ? 2 * size : size;
}

constexpr bool is_integer(ElementType type) {
  return with_type(real_type(type), [](auto zero) { return std::is_integral_v<decltype(zero)>; });
}

inline std::ostream& operator<<(std::ostream& out, ElementType type) {
  return out << name_of(type);
}

/// The type that arithmetic runs in: f32, or f64 if an operand is f64, c128 or a 32-bit integer.
template <class... Types>
  requires(std::is_same_v<Types, ElementType> && ...)
constexpr ElementType working_type(Types... operands) {
  const bool single = ((real_type(operands) == ElementType::f32 || size_of(operands) < 4) && ...);
  return single ? ElementType::f32 : ElementType::f64;
}

/// The complex type whose parts have the working type.
constexpr ElementType complex_type(ElementType type) {
  return working_type(type) == ElementType::f32 ? ElementType::c64 : ElementType::c128;
}

}  // namespace kopix
