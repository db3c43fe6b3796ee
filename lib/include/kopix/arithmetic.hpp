#pragma once

#include <cstdint>

#include <kopix/detail/arguments.hpp>

// Each operation takes any mixture of element types, computes in the working type, and rounds and saturates
// once into the destination. The destination is exactly one of the sources, or disjoint from both.

namespace kopix {
namespace detail {

enum class Arithmetic : std::uint8_t { add, subtract, multiply, divide, subtract_dark };

template <class Exec>
void run_arithmetic(const Exec& exec, Arithmetic kind, const Region& left, const Region& right,
                    const Region& destination);

template <class Exec, class Left, class Right, class Destination>
void arithmetic(const Exec& exec, Arithmetic kind, const Left& left, const Right& right,
                const Destination& destination) {
  run_arithmetic(precompiled(exec), kind, readable<Exec>(left), readable<Exec>(right),
                 writable<Exec>(destination));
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

/// destination = left * right.
template <class Exec, class Left, class Right, class Destination>
void multiply(const Exec& exec, const Left& left, const Right& right, const Destination& destination) {
  detail::arithmetic(exec, detail::Arithmetic::multiply, left, right, destination);
}

/// destination = left / right. Division by zero follows IEEE, so an integer saturates, and 0 / 0 gives 0.
template <class Exec, class Left, class Right, class Destination>
void divide(const Exec& exec, const Left& left, const Right& right, const Destination& destination) {
  detail::arithmetic(exec, detail::Arithmetic::divide, left, right, destination);
}

}  // namespace kopix
