#pragma once

#include <kopix/detail/kernel/reader.hpp>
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

/// FlatField on whole blocks. It checks the operands of several divisions at once, so that those need no
/// branches and can overlap. Without a flat, the dark is passed in its place and ignored, so that one kernel
/// serves both cases.
template <class Working>
struct Correction : TakesBlocks {
  FlatField<Working> flat_field;
  bool has_flat;

  template <int Length, int Count>
  KOPIX_INLINE Block<Working, Length, Count> operator()(const Block<Working, Length, Count>& raw,
                                                        const Block<Working, Length, Count>& dark,
                                                        const Block<Working, Length, Count>& flat) const {
    // The operands stay in registers until their check is done, and those in f64 take twice as many.
    constexpr int at_once = sizeof(Working) == 8 && Length > 2 ? 1 : Count;
    Block<Working, Length, Count> results;
    KOPIX_UNROLL
    for (int first = 0; first < Count; first += at_once) {
      const auto set_each = [&](const auto& formula) KOPIX_INLINE_LAMBDA {
        KOPIX_UNROLL
        for (int i = first; i < first + at_once; ++i) {
          KOPIX_UNROLL
          for (int j = 0; j < Length; ++j)
            results[i][j] = formula(raw[i][j] - dark[i][j], flat_field.gain_of(dark[i][j], flat[i][j]));
        }
      };
      if (!has_flat) {
        set_each([](Working signal, Working /*gain*/) KOPIX_INLINE_LAMBDA { return signal; });
        continue;
      }
      bool ordinary = true;
      set_each([&](Working signal, Working gain)
                   KOPIX_INLINE_LAMBDA { return ordinary_quotient(signal, gain, ordinary); });
      if (ordinary) continue;
      set_each([&](Working signal, Working gain)
                   KOPIX_INLINE_LAMBDA { return flat_field.of_differences(signal, gain); });
    }
    return results;
  }
};

}  // namespace kopix::detail
