#include <kopix/derivatives.hpp>

#include <kopix/detail/window/neighbourhoods.hpp>

#include "backend/dispatch.hpp"

namespace kopix::detail {

/// Sobel's weights 1, 2, 1.
template <class Value>
KOPIX_INLINE Value smoothed(Value before, Value centre, Value after) {
  return multiply_add(centre, Value{2}, before + after);
}

/// Differences come first, so that a large level costs no digits. Those within a row serve three results.
struct SobelMagnitude {
  using reads_densely = void;

  template <class Value, class Stored>
  KOPIX_INLINE Value operator()(const Neighbourhood2D<Value, 1, Stored>& u) const {
    const Value across = smoothed(u(-1, 1) - u(-1, -1), u(0, 1) - u(0, -1), u(1, 1) - u(1, -1));
    const Value down = smoothed(u(1, -1) - u(-1, -1), u(1, 0) - u(-1, 0), u(1, 1) - u(-1, 1));
    return Kokkos::sqrt(multiply_add(across, across, down * down));
  }

  template <class Value, class Stored>
  KOPIX_INLINE Value operator()(const Neighbourhood3D<Value, 1, Stored>& u) const {
    const auto over_plane = [](const auto& difference) KOPIX_INLINE_LAMBDA {
      const auto line = [&](int i) KOPIX_INLINE_LAMBDA {
        return smoothed(difference(i, -1), difference(i, 0), difference(i, 1));
      };
      return smoothed(line(-1), line(0), line(1));
    };
    const Value deep = over_plane([&](int i, int j) KOPIX_INLINE_LAMBDA { return u(1, i, j) - u(-1, i, j); });
    const Value down = over_plane([&](int i, int j) KOPIX_INLINE_LAMBDA { return u(i, 1, j) - u(i, -1, j); });
    const Value across =
        over_plane([&](int i, int j) KOPIX_INLINE_LAMBDA { return u(j, i, 1) - u(j, i, -1); });
    return Kokkos::sqrt(multiply_add(deep, deep, multiply_add(across, across, down * down)));
  }
};

struct Laplacian {
  template <class Value>
  KOPIX_INLINE static Value second_difference(Value before, Value centre, Value after) {
    return multiply_add(centre, Value{-2}, before + after);
  }

  template <class Value, class Stored>
  KOPIX_INLINE Value operator()(const Neighbourhood2D<Value, 1, Stored>& u) const {
    return second_difference(u(-1, 0), u(0, 0), u(1, 0)) + second_difference(u(0, -1), u(0, 0), u(0, 1));
  }

  template <class Value, class Stored>
  KOPIX_INLINE Value operator()(const Neighbourhood3D<Value, 1, Stored>& u) const {
    const Value centre = u(0, 0, 0);
    return second_difference(u(0, -1, 0), centre, u(0, 1, 0)) +
           second_difference(u(0, 0, -1), centre, u(0, 0, 1)) +
           second_difference(u(-1, 0, 0), centre, u(1, 0, 0));
  }
};

namespace {

template <bool IsVolume, class Exec, class Functor>
void run_symmetric(const Exec& exec, std::string_view operation, const Region& source,
                   const Region& destination, const DerivativeOptions& options, const Functor& functor) {
  WindowSpec spec = make_window_spec(operation, {"source", source}, destination,
                                     neighbourhood_size(IsVolume, 1), surroundings_of(options));
  const ElementType working = working_type(source.type, destination.type);
  check_holds_border(spec, working);
  // These functors treat rows and columns alike, so they need not know.
  if (prefers_transposed(spec.source)) spec = spec.swapped(row_axis, col_axis);
  with_working_type(working, [&](auto zero) {
    using Working = decltype(zero);
    using Types = std::conditional_t<std::is_same_v<Working, float>, SingleTypes, AllTypes>;
    with_type_in(Types{}, source.type, [&](auto stored) {
      run_neighbourhoods<IsVolume, 1, false, AnyTypeAs<Working>, NeighbourSource<decltype(stored), Working>>(
          exec, std::array<WindowSpec, 1>{spec}, functor, std::index_sequence<0>{});
    });
  });
}

}  // namespace

template <class Exec>
void run_derivative(const Exec& exec, Derivative kind, const Region& source, const Region& destination,
                    const DerivativeOptions& options) {
  const auto run = [&](std::string_view operation, const auto& functor) {
    options.volume ? run_symmetric<true>(exec, operation, source, destination, options, functor)
                   : run_symmetric<false>(exec, operation, source, destination, options, functor);
  };
  kind == Derivative::gradient ? run("gradient", SobelMagnitude{}) : run("laplace", Laplacian{});
}

#define KOPIX_INSTANTIATE(Exec)                                                       \
  template void run_derivative(const Exec&, Derivative, const Region&, const Region&, \
                               const DerivativeOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
