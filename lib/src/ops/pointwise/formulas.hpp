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
    const Working gain = gain_of(dark, flat);
    const Working corrected = (raw - dark) / gain;
    return gain <= 0 ? fill : corrected;
  }

  [[nodiscard]] KOPIX_INLINE Working gain_of(Working dark, Working flat) const {
    return multiply_add(dark, dark_sign, flat);
  }
};

/// FlatField on whole blocks. It checks the operands of several divisions at once, so that those need no
/// branches and can overlap. `OfCounts` says that Working is double, that the raw frames are integers, and
/// that no source is f64.
template <class Working, bool OfCounts = false>
struct Correction : TakesBlocks {
  FlatField<Working> flat_field;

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
          for (int j = 0; j < Length; ++j) results[i][j] = formula(raw[i][j], dark[i][j], flat[i][j]);
        }
      };
      OrdinaryDivisions<OfCounts, Working> divisions;
      set_each([&](Working counts, Working low, Working high) KOPIX_INLINE_LAMBDA {
        return divisions.divide(counts - low, flat_field.gain_of(low, high));
      });
      if (!divisions.were_ordinary()) set_each(flat_field);
    }
    return results;
  }
};

}  // namespace kopix::detail
