#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/complex.hpp>
#include <kopix/detail/arguments.hpp>

// Each operation takes any mixture of element types, computes in the working type, and rounds and saturates
// once into the destination. The destination is exactly one of the sources, or disjoint from both. Either
// source may be a number, which is rounded to the working type of the images.

namespace kopix {
namespace detail {

enum class Arithmetic : std::uint8_t { add, subtract, multiply, divide, subtract_dark, subtract_opening };

template <class Exec>
void run_arithmetic(const Exec& exec, Arithmetic kind, const Region& left, const Region& right,
                    const Region& destination);

template <class Exec>
void run_with_number(const Exec& exec, Arithmetic kind, const Region& source, double number,
                     bool number_is_left, const Region& destination);

/// If all three are real, it is run_arithmetic.
template <class Exec>
void run_product(const Exec& exec, const Planes& left, const Planes& right, const Planes& destination,
                 bool conjugates);

template <class Exec, class Left, class Right, class Destination>
void arithmetic(const Exec& exec, Arithmetic kind, const Left& left, const Right& right,
                const Destination& destination) {
  const Region to = writable<Exec>(destination);
  if constexpr (std::is_arithmetic_v<Right>) {
    run_with_number(precompiled(exec), kind, readable<Exec>(left), static_cast<double>(right), false, to);
  } else if constexpr (std::is_arithmetic_v<Left>) {
    run_with_number(precompiled(exec), kind, readable<Exec>(right), static_cast<double>(left), true, to);
  } else {
    run_arithmetic(precompiled(exec), kind, readable<Exec>(left), readable<Exec>(right), to);
  }
}

}  // namespace detail

/// destination = left + right.
template <class Exec, class Left, class Right, class Destination>
void add(const Exec& exec, const Left& left, const Right& right, const Destination& destination) {
  detail::arithmetic(exec, detail::Arithmetic::add, left, right, destination);
}

/// destination = left - right. Unsigned destinations stop at 0; they never wrap.
template <class Exec, class Left, class Right, class Destination>
void subtract(const Exec& exec, const Left& left, const Right& right, const Destination& destination) {
  detail::arithmetic(exec, detail::Arithmetic::subtract, left, right, destination);
}

/// destination = left * right. If it is complex, so may be either image.
template <class Exec, class Left, class Right, class Destination>
void multiply(const Exec& exec, const Left& left, const Right& right, const Destination& destination) {
  if constexpr (std::is_arithmetic_v<Left> || std::is_arithmetic_v<Right>) {
    detail::arithmetic(exec, detail::Arithmetic::multiply, left, right, destination);
  } else {
    detail::run_product(detail::precompiled(exec), detail::readable_planes<Exec>(left),
                        detail::readable_planes<Exec>(right), detail::writable_planes<Exec>(destination),
                        false);
  }
}

/// destination = left * conj(right), as for the spectrum of a cross-correlation.
template <class Exec, class Left, class Right, class Destination>
void multiply_conjugate(const Exec& exec, const Left& left, const Right& right,
                        const Destination& destination) {
  detail::run_product(detail::precompiled(exec), detail::readable_planes<Exec>(left),
                      detail::readable_planes<Exec>(right), detail::writable_planes<Exec>(destination), true);
}

/// destination = left / right. Division by zero follows IEEE, so an integer saturates, and 0 / 0 gives 0.
template <class Exec, class Left, class Right, class Destination>
void divide(const Exec& exec, const Left& left, const Right& right, const Destination& destination) {
  detail::arithmetic(exec, detail::Arithmetic::divide, left, right, destination);
}

}  // namespace kopix
