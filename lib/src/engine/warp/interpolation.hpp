#pragma once

#include <kopix/detail/kernel/pack.hpp>

#include "engine/warp/warp_positions.hpp"

// The orders of a warp. Each reads a square of `taps` x `taps` pixels, which starts at `first` along each
// axis.

namespace kopix::detail {

struct NearestPixel {
  static constexpr int taps = 1;

  /// Halves round up.
  template <class Working>
  KOPIX_INLINE static int first(const Place<Working>& place) {
    return place.pixel + (place.past >= Working{0.5} ? 1 : 0);
  }

  template <class Working>
  KOPIX_INLINE static Working value(const Block<Working, 1, 1>& square, Working /*down*/, Working /*along*/) {
    return square[0][0];
  }
};

struct Bilinear {
  static constexpr int taps = 2;

  template <class Working>
  KOPIX_INLINE static int first(const Place<Working>& place) {
    return place.pixel;
  }

  /// It is right if its result is finite. Equal pixels give their value exactly.
  template <class Working>
  KOPIX_INLINE static Working value(const Block<Working, 2, 2>& square, Working down, Working along) {
    return by(square, down, along, [](Working first, Working second, Working weight) KOPIX_INLINE_LAMBDA {
      return multiply_add(weight, second - first, first);
    });
  }

  /// This keeps infinities, and a position on a pixel takes nothing from the next, not even a NaN.
  template <class Working>
  KOPIX_INLINE static Working careful_value(const Block<Working, 2, 2>& square, Working down, Working along) {
    return by(square, down, along, [](Working first, Working second, Working weight) KOPIX_INLINE_LAMBDA {
      const Working plain = multiply_add(weight, second - first, first);
      const Working mixed = multiply_add(weight, second, (1 - weight) * first);
      return weight == 0 ? first : Kokkos::isfinite(plain) ? plain : mixed;
    });
  }

 private:
  template <class Working, class Between>
  KOPIX_INLINE static Working by(const Block<Working, 2, 2>& square, Working down, Working along,
                                 const Between& between) {
    return between(between(square[0][0], square[0][1], along), between(square[1][0], square[1][1], along),
                   down);
  }
};

/// Its source holds the coefficients of the spline, and not the pixels.
struct CubicSpline {
  static constexpr int taps = 4;

  template <class Working>
  KOPIX_INLINE static int first(const Place<Working>& place) {
    return place.pixel - 1;
  }

  template <class Working>
  KOPIX_INLINE static Pack<Working, 4> weights(Working past) {
    constexpr Working sixth = Working{1} / 6;
    const auto inner = [](Working distance) KOPIX_INLINE_LAMBDA {
      return multiply_add(distance * distance, multiply_add(distance, Working{0.5}, Working{-1}), 4 * sixth);
    };
    const Working left = 1 - past;
    return {{left * left * (left * sixth), inner(past), inner(left), past * past * (past * sixth)}};
  }

  template <class Working>
  KOPIX_INLINE static Working value(const Block<Working, 4, 4>& square, Working down, Working along) {
    const auto sum = [](const Pack<Working, 4>& values, const Pack<Working, 4>& by) KOPIX_INLINE_LAMBDA {
      return multiply_add(values[3], by[3],
                          multiply_add(values[2], by[2], multiply_add(values[1], by[1], values[0] * by[0])));
    };
    const Pack<Working, 4> across = weights(along);
    return sum(
        {{sum(square[0], across), sum(square[1], across), sum(square[2], across), sum(square[3], across)}},
        weights(down));
  }
};

}  // namespace kopix::detail
