#pragma once

#include <numbers>
#include <numeric>
#include <type_traits>
#include <utility>

#include <kopix/detail/backend/instructions.hpp>

// Butterflies: forward Fourier transforms of a few points, in registers. The number of points is the
// radix. A Value is a real number, or on a host a vector of them.

namespace kopix::detail {

template <class Value>
struct alignas(2 * sizeof(Value)) Complex {
  Value re;
  Value im;

  friend KOPIX_INLINE Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend KOPIX_INLINE Complex operator-(const Complex& a, const Complex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend KOPIX_INLINE Complex operator*(const Complex& a, const Complex& b) {
    return {multiply_add(a.re, b.re, -(a.im * b.im)), multiply_add(a.re, b.im, a.im * b.re)};
  }
  /// Copies the two parts separately if they are vectors. A host compiler may copy a whole struct in narrower
  /// moves, and a full-width load of that copy then stalls.
  KOPIX_INLINE void set(const Complex& other) {
    if constexpr (std::is_arithmetic_v<Value>) {
      *this = other;
    } else {
      re = other.re;
      im = other.im;
    }
  }
  [[nodiscard]] KOPIX_INLINE Complex conjugate() const { return {re, -im}; }
  [[nodiscard]] KOPIX_INLINE Complex over_i() const { return {im, -re}; }
};

/// A Value with the number in each of its vector lanes.
template <class Value, class Real>
KOPIX_INLINE Value spread(Real number) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return static_cast<Value>(number);
  } else {
    return static_cast<std::remove_cvref_t<decltype(Value{}[0])>>(number) - Value{};
  }
}

template <class Body, int... Indices>
KOPIX_INLINE void for_each_constant(std::integer_sequence<int, Indices...> /*indices*/, const Body& body) {
  (body(std::integral_constant<int, Indices>{}), ...);
}

/// Calls body(i) for each i below Count. It passes i as an integral_constant, so the body can use it as a
/// template argument.
template <int Count, class Body>
KOPIX_INLINE void unrolled(const Body& body) {
  for_each_constant(std::make_integer_sequence<int, Count>{}, body);
}

/// cos(2 pi part / whole) by its series, since std::cos is not constexpr.
constexpr double cosine_of_fraction(int part, int whole) {
  const int nearest = part % whole <= whole / 2 ? part % whole : whole - part % whole;
  const long double angle = 2 * std::numbers::pi_v<long double> * nearest / whole;
  long double sum = 0;
  long double term = 1;
  for (int power = 2; power < 40; power += 2) {
    sum += term;
    term *= -angle * angle / (power * (power - 1));
  }
  return static_cast<double>(sum);
}

template <int Part, int Whole>
inline constexpr double cosine = cosine_of_fraction(Part, Whole);
template <int Part, int Whole>
inline constexpr double sine = cosine_of_fraction(4 * Part + 3 * Whole, 4 * Whole);

/// value times the twiddle factor exp(-2 pi i Part / Whole). The factors 1 and -i need no multiplication.
template <int Part, int Whole, class Value>
KOPIX_INLINE Complex<Value> twiddled(const Complex<Value>& value) {
  if constexpr (Part == 0) {
    return value;
  } else if constexpr (4 * Part == Whole) {
    return value.over_i();
  } else {
    return value * Complex<Value>{spread<Value>(cosine<Part, Whole>), spread<Value>(-sine<Part, Whole>)};
  }
}

/// The factor of a composite radix that is transformed first, or 1 for a prime.
template <int Radix>
inline constexpr int first_factor = Radix == 24                   ? 3
                                    : Radix > 4 && Radix % 4 == 0 ? 4
                                    : Radix > 2 && Radix % 2 == 0 ? 2
                                    : Radix > 3 && Radix % 3 == 0 ? 3
                                    : Radix > 5 && Radix % 5 == 0 ? 5
                                                                  : 1;

template <int First, int Second>
inline constexpr bool are_coprime = std::gcd(First, Second) == 1;

template <int Radix, class Value>
KOPIX_INLINE void butterfly(Complex<Value> (&points)[Radix]);

/// The points j and Radix - j meet the same cosines and opposite sines. Working on their sums and differences
/// halves the multiplications. It calls put(k, result) as soon as it has one, and reads `points` before that.
template <int Radix, class Value, class Put>
KOPIX_INLINE void odd_prime_butterfly(const Complex<Value> (&points)[Radix], const Put& put) {
  constexpr int pairs = Radix / 2;
  const Complex<Value> first = points[0];
  Complex<Value> total = first;
  Complex<Value> sums[pairs];
  Complex<Value> differences[pairs];
  KOPIX_UNROLL
  for (int j = 0; j < pairs; ++j) {
    sums[j] = points[j + 1] + points[Radix - 1 - j];
    differences[j] = (points[j + 1] - points[Radix - 1 - j]).over_i();
    total = total + sums[j];
  }
  put(0, total);
  unrolled<pairs>([&](auto pair) KOPIX_INLINE_LAMBDA {
    constexpr int k = decltype(pair)::value + 1;
    Complex<Value> even = first;
    Complex<Value> odd;
    unrolled<pairs>([&](auto term) KOPIX_INLINE_LAMBDA {
      constexpr int j = decltype(term)::value;
      const auto c = spread<Value>(cosine<(j + 1) * k, Radix>);
      const auto s = spread<Value>(sine<(j + 1) * k, Radix>);
      even = {multiply_add(sums[j].re, c, even.re), multiply_add(sums[j].im, c, even.im)};
      odd = j == 0 ? Complex<Value>{differences[j].re * s, differences[j].im * s}
                   : Complex<Value>{multiply_add(differences[j].re, s, odd.re),
                                    multiply_add(differences[j].im, s, odd.im)};
    });
    put(k, even + odd);
    put(Radix - k, even - odd);
  });
}

/// Splits the radix as Cooley and Tukey do or, if the factors are coprime, as Good does, which needs no
/// twiddle factors.
template <int First, int Second, class Value>
KOPIX_INLINE void composite_butterfly(Complex<Value> (&points)[First * Second]) {
  constexpr int radix = First * Second;
  constexpr bool coprime = are_coprime<First, Second>;
  Complex<Value> middle[First][Second];
  unrolled<Second>([&](auto column) KOPIX_INLINE_LAMBDA {
    constexpr int b = decltype(column)::value;
    Complex<Value> inner[First];
    KOPIX_UNROLL
    for (int a = 0; a < First; ++a) inner[a] = points[(Second * a + (coprime ? First : 1) * b) % radix];
    butterfly(inner);
    unrolled<First>([&](auto row) KOPIX_INLINE_LAMBDA {
      constexpr int a = decltype(row)::value;
      middle[a][b] = twiddled<(coprime ? 0 : a * b), radix>(inner[a]);
    });
  });
  KOPIX_UNROLL
  for (int a = 0; a < First; ++a) butterfly(middle[a]);
  KOPIX_UNROLL
  for (int k = 0; k < radix; ++k) points[k] = middle[k % First][coprime ? k % Second : k / First];
}

template <int Radix, class Value>
KOPIX_INLINE void butterfly(Complex<Value> (&points)[Radix]) {
  if constexpr (Radix == 2) {
    const Complex<Value> difference = points[0] - points[1];
    points[0] = points[0] + points[1];
    points[1] = difference;
  } else if constexpr (first_factor<Radix> == 1) {
    odd_prime_butterfly(points,
                        [&](int k, const Complex<Value>& result) KOPIX_INLINE_LAMBDA { points[k] = result; });
  } else {
    composite_butterfly<first_factor<Radix>, Radix / first_factor<Radix>>(points);
  }
}

}  // namespace kopix::detail
