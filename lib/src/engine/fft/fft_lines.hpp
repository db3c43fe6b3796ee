#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/access.hpp>

#include "backend/point_instructions.hpp"
#include "engine/fft/plan/fft_schedule.hpp"

// A pass as its kernel sees it: where the lines lie in memory, and the steps.

namespace kopix::detail {

/// The real or the imaginary parts of a side. Distances count bytes.
struct FftComponent {
  /// Null for the imaginary parts of real data.
  std::byte* data = nullptr;
  std::int64_t along = 0;
  std::int64_t across = 0;
  std::int64_t digit_steps[max_line_digits] = {};
};

template <class Real>
struct BoundSide {
  FftComponent real;
  FftComponent imag;
  int limit = no_limit;
  int real_length = 0;
  /// Applied to what is read or written; opposite signs conjugate.
  Real real_scale = 1;
  Real imag_scale = 1;
  ElementType type = ElementType::f32;
  /// Each point is an aligned complex number in the working type.
  bool whole_points = false;
  /// Neighbouring threads take neighbouring lines, and not points.
  bool lines_first = false;
  bool real_ends = false;
};

/// The integer types whose working type is Real, the likeliest first.
template <class Real>
using IntegersOf =
    std::conditional_t<std::is_same_v<Real, float>, TypeList<std::uint16_t, std::uint8_t, std::int16_t>,
                       TypeList<std::uint32_t, std::int32_t>>;

/// Splits a line's number into the digits of a pass.
struct LineNumbering {
  FastDivisor counts[max_line_digits];
  int frequencies[max_line_digits] = {};
  int rank = 0;
  int total = 1;
  /// The first digit's count may be rounded up to whole tiles, which keeps tiles aligned.
  int first_count = 1;

  /// Calls visit(position, digit) for each digit, and returns whether there is such a line.
  template <class Visitor>
  KOPIX_INLINE bool read(int line, const Visitor& visit) const {
    bool exists = line < total;
    KOPIX_UNROLL
    for (int position = 0; position < max_line_digits; ++position) {
      if (position >= rank) break;
      const Division split = counts[position].divide(line);
      if (position == 0) exists &= first_count > split.remainder;
      visit(position, static_cast<std::uint32_t>(split.remainder));
      line = split.quotient;
    }
    return exists;
  }

  [[nodiscard]] KOPIX_INLINE std::byte* start(int line, const FftComponent& component) const {
    std::int64_t offset = 0;
    KOPIX_NO_UNROLL
    for (int position = 0; position < rank; ++position) {
      const Division split = counts[position].divide(line);
      offset += static_cast<std::uint32_t>(split.remainder) * component.digit_steps[position];
      line = split.quotient;
    }
    return component.data + offset;
  }
};

struct Entry {
  std::uint32_t bits;

  [[nodiscard]] KOPIX_INLINE int cell() const { return static_cast<int>(bits % (1U << entry_bits)); }
  [[nodiscard]] KOPIX_INLINE int along() const {
    return static_cast<int>((bits >> entry_bits) % (1U << entry_bits));
  }
  [[nodiscard]] KOPIX_INLINE int across() const { return static_cast<int>(bits >> 2 * entry_bits); }
  [[nodiscard]] KOPIX_INLINE std::int64_t offset_in(const FftComponent& component) const {
    return along() * component.along + across() * component.across;
  }
};

/// Leaves room for a clear, a load and a store.
inline constexpr int max_bound_steps = max_fft_steps + 3;

template <class Real>
struct BoundPass {
  BoundSide<Real> sides[side_count];
  LineNumbering numbering;
  const Entry* entries = nullptr;
  const Real* factors = nullptr;
  int frequency_step = 1;
  int line_cells = 1;
  /// Team t starts at line first_line + t * team_step.
  int first_line = 0;
  int team_step = 1;
  /// The lines of a tile are 2 to this power, and each has `slots` threads.
  int line_bits = 0;
  int slots = 1;
  int step_count = 0;
  /// Whether threads share out the tile anew before the last step, to suit the write side.
  bool reassigns_threads = false;
};

}  // namespace kopix::detail
