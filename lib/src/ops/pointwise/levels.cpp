#include <kopix/levels.hpp>

#include <array>
#include <cmath>

#include <kopix/arithmetic.hpp>
#include <kopix/detail/map/map.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"

// The operations of one image and some numbers. Each kernel serves several, because the map engine compiles
// many forms of each.

namespace kopix::detail {

/// value * scale + offset between two limits or, for a threshold, whether the value lies above `low`. Each
/// operation sets one or two of these, and the rest change no bit.
template <class Working>
struct Levelling {
  Working scale = 1;
  Working offset = -Working{0};
  Working low = static_cast<Working>(-infinity);
  Working high = static_cast<Working>(infinity);
  bool is_threshold = false;

  KOPIX_INLINE Working operator()(Working value) const {
    const Working scaled = multiply_add(value, scale, offset);
    const Working clipped = scaled < low ? low : scaled > high ? high : scaled;
    return is_threshold ? static_cast<Working>(value > low) : clipped;
  }
};

template <class Working>
struct Dividing {
  Working number;
  bool number_is_left;

  KOPIX_INLINE Working operator()(Working value) const {
    return (number_is_left ? number : value) / (number_is_left ? value : number);
  }
};

template <class Working>
struct Logarithm {
  Working floor;
  Working sign;

  KOPIX_INLINE Working operator()(Working value) const {
    return sign * Kokkos::log(value < floor ? floor : value);
  }
};

namespace {

/// Runs the functor that make(zero) gives, for a zero of the working type.
template <class Exec, class Make>
void run_unary(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
               const Make& make) {
  const Walk walk = pointwise_walk(operation, {{"source", source}}, destination);
  with_working_type(working_type(source.type, destination.type), [&](auto zero) {
    using Any = AnyTypeAs<decltype(zero)>;
    const auto functor = make(zero);
    if constexpr (std::is_same_v<decltype(functor), const Levelling<float>>) {
      // The mixed kernel's packs are sized for f32, and so are too short for narrower types.
      using Small = decltype(access_to<float>(SmallTypes{}));
      if (size_of(source.type) < 4 && size_of(destination.type) < 4)
        return run_map<Signature<Small, Small>, Signature<Any, Any>>(exec, operation, walk, functor);
    }
    run_map<Signature<Any, Any>>(exec, operation, walk, functor);
  });
}

/// NaN and infinities are numbers like any other; one that overflows the working type is a mistake.
template <class Working>
Working as_working(std::string_view operation, std::string_view name, double number) {
  if (std::isfinite(number)) check_finite(operation, name, number, element_type_of<Working>);
  return static_cast<Working>(number);
}

void check_not_nan(std::string_view operation, std::string_view name, double number) {
  if (std::isnan(number)) fail(operation, name, " is NaN, but must be a number");
}

}  // namespace

template <class Exec>
void run_with_number(const Exec& exec, Arithmetic kind, const Region& source, double number,
                     bool number_is_left, const Region& destination) {
  constexpr std::array<std::string_view, 4> names{"add", "subtract", "multiply", "divide"};
  const std::string_view operation = names.at(static_cast<std::size_t>(kind));
  if (kind == Arithmetic::divide) {
    return run_unary(exec, operation, source, destination, [&]<class Working>(Working /*zero*/) {
      return Dividing<Working>{as_working<Working>(operation, "the number", number), number_is_left};
    });
  }
  run_unary(exec, operation, source, destination, [&]<class Working>(Working /*zero*/) {
    Levelling<Working> functor;
    (kind == Arithmetic::multiply ? functor.scale : functor.offset) =
        as_working<Working>(operation, "the number", number);
    if (kind == Arithmetic::subtract) (number_is_left ? functor.scale : functor.offset) *= -1;
    return functor;
  });
}

template <class Exec>
void run_clip(const Exec& exec, const Region& source, const Region& destination, const ClipOptions& options) {
  check_not_nan("clip", "low", options.low);
  check_not_nan("clip", "high", options.high);
  if (options.low > options.high)
    fail("clip", "low is ", options.low, ", which is above high, ", options.high);
  run_unary(exec, "clip", source, destination, [&]<class Working>(Working /*zero*/) {
    Levelling<Working> functor;
    functor.low = as_working<Working>("clip", "low", options.low);
    functor.high = as_working<Working>("clip", "high", options.high);
    return functor;
  });
}

template <class Exec>
void run_threshold(const Exec& exec, const Region& source, const Region& destination, double above) {
  check_not_nan("threshold", "above", above);
  // A whole level is the same test of integers, and rounds to no other integer that they can hold.
  const double level = is_integer(source.type)           ? std::floor(above)
                       : source.type == ElementType::f32 ? as_working<float>("threshold", "above", above)
                                                         : above;
  run_unary(exec, "threshold", source, destination, [&]<class Working>(Working /*zero*/) {
    Levelling<Working> functor;
    functor.low = as_working<Working>("threshold", "above", level);
    functor.is_threshold = true;
    return functor;
  });
}

template <class Exec>
void run_logarithm(const Exec& exec, const Region& source, const Region& destination, double floor,
                   bool negates) {
  const std::string_view operation = negates ? "minus_log" : "logarithm";
  check_not_nan(operation, "floor", floor);
  run_unary(exec, operation, source, destination, [&]<class Working>(Working /*zero*/) {
    const auto least = as_working<Working>(operation, "floor", floor);
    if (floor > 0 && least == 0) fail(operation, "floor is ", floor, ", which is 0 in f32");
    return Logarithm<Working>{least, negates ? Working{-1} : Working{1}};
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                                       \
  template void run_with_number(const Exec&, Arithmetic, const Region&, double, bool, const Region&); \
  template void run_clip(const Exec&, const Region&, const Region&, const ClipOptions&);              \
  template void run_threshold(const Exec&, const Region&, const Region&, double);                     \
  template void run_logarithm(const Exec&, const Region&, const Region&, double, bool);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
