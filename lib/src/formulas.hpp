#pragma once

#include <kopix/engine/instructions.hpp>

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

  KOPIX_INLINE Working operator()(Working raw, Working dark, Working flat) const {
    return of_differences(raw - dark, flat - dark);
  }

  [[nodiscard]] KOPIX_INLINE Working of_differences(Working signal, Working gain) const {
    const Working corrected = signal / gain;
    return gain <= 0 ? fill : corrected;
  }
};

}  // namespace kopix::detail
