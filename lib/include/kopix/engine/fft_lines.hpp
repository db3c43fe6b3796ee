#pragma once

#include <cstdint>

#include <kopix/engine/access.hpp>
#include <kopix/planner/fft_schedule.hpp>

// Where the lines of a pass lie in memory, as a kernel sees it.

namespace kopix::detail {

/// The real or the imaginary parts of a side. Distances count elements of the side's type.
struct FftPlane {
  /// Null for the imaginary parts of real data.
  void* data = nullptr;
  std::int64_t along = 0;
  std::int64_t across = 0;
  std::int64_t digit_steps[max_line_digits] = {};
};

template <class Real>
struct BoundSide {
  FftPlane real;
  FftPlane imag;
  Entries points;
  int limit = no_limit;
  int real_length = 0;
  /// Applied to what is read or written; opposite signs conjugate.
  Real real_scale = 1;
  Real imag_scale = 1;
  ElementType type = ElementType::f32;
  /// Each point is an aligned complex number in the working type.
  bool whole_points = false;
  /// The neighbouring butterflies reach memory themselves, which saves a trip through scratch.
  bool direct = false;
  /// Neighbouring threads take neighbouring lines, and not points.
  bool lines_first = false;
};

/// Splits a line's number into the digits of a pass.
struct LineNumbering {
  FastDivisor counts[max_line_digits];
  int frequencies[max_line_digits] = {};
  int rank = 0;
  int total = 1;
  /// The first digit's count may be rounded up to whole tiles, which keeps tiles aligned.
  int first_count = 1;

  [[nodiscard]] KOPIX_INLINE bool exists(int line) const {
    return line < total && first_count > counts[0].divide(line).remainder;
  }

  template <class Step>
  [[nodiscard]] KOPIX_INLINE Step sum(int line, const Step (&steps)[max_line_digits]) const {
    Step result = 0;
    KOPIX_NO_UNROLL
    for (int digit = 0; digit < rank; ++digit) {
      const Division split = counts[digit].divide(line);
      result += split.remainder * steps[digit];
      line = split.quotient;
    }
    return result;
  }
};

struct Entry {
  std::uint32_t bits;

  [[nodiscard]] KOPIX_INLINE int cell() const { return static_cast<int>(bits % (1U << entry_bits)); }
  [[nodiscard]] KOPIX_INLINE int along() const { return static_cast<int>((bits >> entry_bits) % (1U << entry_bits)); }
  [[nodiscard]] KOPIX_INLINE int across() const { return static_cast<int>(bits >> 2 * entry_bits); }
  [[nodiscard]] KOPIX_INLINE std::int64_t offset_in(const FftPlane& plane) const {
    return along() * plane.along + across() * plane.across;
  }
};

/// All that a pass's kernel is told.
template <class Real>
struct BoundPass {
  BoundSide<Real> sides[side_count];
  LineNumbering numbering;
  FftStep steps[max_fft_steps];
  const Entry* entries = nullptr;
  const Real* factors = nullptr;
  int step_count = 0;
  int frequency_step = 1;
  int line_cells = 1;
  /// The lines of a tile are 2 to this power.
  int line_bits = 0;
  bool clears = false;
};

}  // namespace kopix::detail
