#pragma once

#include <kopix/detail/backend/instructions.hpp>
#include <kopix/options/convert.hpp>

// Arithmetic that several operations share.

namespace kopix::detail {

template <class Working>
struct Affine {
  Working scale;
  Working offset;

  KOPIX_INLINE Working operator()(Working value) const { return value * scale + offset; }
};

template <class Working>
struct FlatField {
  Working fill;
  /// This is -1, or 0 if the dark has been subtracted from the flat already. Multiplying by either is exact.
  Working dark_sign;

  FlatField(double fill_value, FlatKind kind)
      : fill(static_cast<Working>(fill_value)), dark_sign(kind == FlatKind::with_dark ? -1 : 0) {}

  KOPIX_INLINE Working operator()(Working raw, Working dark, Working flat) const {
    return of_differences(raw - dark, gain_of(dark, flat));
  }

  [[nodiscard]] KOPIX_INLINE Working gain_of(Working dark, Working flat) const {
    return multiply_add(dark, dark_sign, flat);
  }

  [[nodiscard]] KOPIX_INLINE Working of_differences(Working signal, Working gain) const {
    const Working corrected = signal / gain;
    return gain <= 0 ? fill : corrected;
  }
};

}  // namespace kopix::detail
