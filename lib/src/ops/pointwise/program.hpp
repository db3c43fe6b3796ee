#pragma once

#include <Kokkos_MathematicalFunctions.hpp>
#include <cmath>
#include <limits>
#include <string_view>
#include <type_traits>

#include <kopix/detail/plan/chain_spec.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/error.hpp>

#include "ops/pointwise/formulas.hpp"

namespace kopix::detail {

/// A chain as a kernel runs it. All threads follow the same list, and each step works on a whole block of
/// values, so that choosing the step costs little beside the memory traffic.
template <class Working>
class Program : public TakesBlocks {
  using Kind = Link::Kind;

 public:
  /// The values come from elements of `source`, and go to elements of `destination`.
  Program(std::string_view operation, const ChainSpec& chain, ElementType source, ElementType destination) {
    ElementType type = source;
    for (const Link& link : chain.links()) {
      const bool is_stored = &link == &chain.links().back() && link.type == destination;
      if (link.kind != Kind::rounding) {
        m_steps[m_count++] = step_for(operation, link, type);
      } else if (!is_stored && link.type != element_type_of<Working>) {
        m_steps[m_count++] = rounding_to(link.type);
      }
      type = link.kind == Kind::rounding ? link.type : element_type_of<Working>;
    }
  }

  /// `images` are none, or blocks of both of the chain's images.
  template <int Length, int Count, class... Images>
  KOPIX_INLINE Block<Working, Length, Count> operator()(Block<Working, Length, Count> values,
                                                        const Images&... images) const {
    KOPIX_NO_UNROLL
    for (int number = 0; number < m_count; ++number) {
      const Step step = m_steps[number];
      if constexpr (sizeof...(Images) > 0) {
        if (step.kind >= Kind::sum_with_image) {
          run_with_images(step, values, images...);
          continue;
        }
      }
      run(step, values);
    }
    return values;
  }

 private:
  /// A rounding is to an integer from a to b or, if they are equal, to f32.
  struct Step {
    Working a;
    Working b;
    Kind kind;
    bool takes_second_image;
  };

  static Step step_for(std::string_view operation, const Link& link, ElementType type) {
    constexpr ElementType working = element_type_of<Working>;
    const bool compares = link.kind == Kind::threshold;
    const ElementType precision = compares && type == ElementType::f32 ? type : working;
    for (const double number : {link.a, link.b}) check_no_overflow(operation, "a number", number, precision);
    // A whole level is the same test of integers, and rounds to no other integer that they can hold.
    const double a = compares && is_integer(type) ? std::floor(link.a) : link.a;
    const auto rounded = static_cast<Working>(precision == ElementType::f32 ? static_cast<float>(a) : a);
    if (link.kind == Kind::logarithm && a > 0 && rounded == 0)
      fail(operation, "floor is ", a, ", which is 0 in f32");
    return {rounded, static_cast<Working>(link.b), link.kind, link.image == 1};
  }

  static Step rounding_to(ElementType type) {
    if (!is_integer(type)) return {0, 0, Kind::rounding, false};
    return with_type(type, []<class T>(T /*zero*/) {
      using Limits = std::numeric_limits<T>;
      return Step{static_cast<Working>(Limits::lowest()), static_cast<Working>(Limits::max()), Kind::rounding,
                  false};
    });
  }

  /// Replaces each value with change(value, the same element of each of `others`).
  template <int Length, int Count, class Change, class... Others>
  KOPIX_INLINE static void change_each(Block<Working, Length, Count>& values, const Change& change,
                                       const Others&... others) {
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) {
      KOPIX_VECTORISE
      for (int j = 0; j < Length; ++j) values[i][j] = change(values[i][j], others[i][j]...);
    }
  }

  template <class Values>
  KOPIX_INLINE static void run(const Step& step, Values& values) {
    const Working a = step.a;
    const Working b = step.b;
    if (step.kind <= Kind::truncated_affine) {
      change_each(values, Affine<Working>{a, b});
      if (step.kind == Kind::truncated_affine)
        change_each(values, [](Working value) KOPIX_INLINE_LAMBDA { return Kokkos::trunc(value); });
    } else if (step.kind <= Kind::reciprocal) {
      const bool inverts = step.kind == Kind::reciprocal;
      change_each(values, [=](Working value)
                              KOPIX_INLINE_LAMBDA { return (inverts ? a : value) / (inverts ? value : a); });
    } else if (step.kind == Kind::clip) {
      change_each(values, [=](Working value) KOPIX_INLINE_LAMBDA { return smaller(larger(value, a), b); });
    } else if (step.kind == Kind::threshold) {
      change_each(values,
                  [=](Working value) KOPIX_INLINE_LAMBDA { return value > a ? Working{1} : Working{0}; });
    } else if (step.kind == Kind::logarithm) {
      change_each(values,
                  [=](Working value) KOPIX_INLINE_LAMBDA { return b * Kokkos::log(larger(value, a)); });
    } else if (sizeof(Working) == 8 && a == b) {
      change_each(values,
                  [](Working value) KOPIX_INLINE_LAMBDA { return Working{static_cast<float>(value)}; });
    } else {
      // Adding the bias rounds to even, and taking it away again leaves no -0.
      change_each(values, [=](Working value) KOPIX_INLINE_LAMBDA {
        const Working clamped = Kokkos::isnan(value) ? 0 : smaller(larger(value, a), b);
        return clamped + rounding_bias<Working> - rounding_bias<Working>;
      });
    }
  }

  template <class Values>
  KOPIX_INLINE static void run_with_images(const Step& step, Values& values, const Values& first,
                                           const Values& second) {
    const Working a = step.a;
    const Working b = step.b;
    const bool takes_second = step.takes_second_image;
    if (step.kind <= Kind::product_with_image) {
      const bool adds = step.kind == Kind::sum_with_image;
      change_each(
          values,
          [=](Working value, Working one, Working two) KOPIX_INLINE_LAMBDA {
            const Working other = takes_second ? two : one;
            return adds ? multiply_add(other, a, value) : value * other;
          },
          first, second);
    } else {
      const bool corrects = step.kind == Kind::correction;
      change_each(
          values,
          [=](Working value, Working one, Working two) KOPIX_INLINE_LAMBDA {
            // b is 0. As in `correct`, an infinite offset then gives NaN.
            const Working divisor = corrects ? multiply_add(one, b, two) : (takes_second ? two : one);
            const Working quotient = (corrects ? value - one : value) / divisor;
            return corrects && divisor <= 0 ? a : quotient;
          },
          first, second);
    }
  }

  /// A conversion takes two.
  Step m_steps[2 * max_chain_steps] = {};
  int m_count = 0;
};

}  // namespace kopix::detail
