#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/access.hpp>

#include "backend/point_instructions.hpp"
#include "engine/fft/plan/fft_schedule.hpp"

// A pass as its kernel sees it: where the lines lie in memory, and the steps.

namespace kopix::detail {

/// Where the real parts, or the imaginary parts, of a side's points lie. Distances count bytes.
struct FftComponent {
  /// Null for the imaginary parts of real data.
  std::byte* data = nullptr;
  /// The distances between the points of a row, between the rows of a line, and for each digit of a line's
  /// number.
  std::int64_t along = 0;
  std::int64_t across = 0;
  std::int64_t digit_steps[max_line_digits] = {};
};

/// The memory that a pass reads, writes or takes its transfer function from. FftEnd explains the fields that
/// come from the plan.
template <class Real>
struct BoundSide {
  FftComponent real;
  FftComponent imag;
  int limit = no_limit;
  int real_length = 0;
  /// The factors for what is read or written. Opposite signs conjugate it.
  Real real_scale = 1;
  Real imag_scale = 1;
  ElementType type = ElementType::f32;
  /// Each point is an aligned complex number in the working type.
  bool whole_points = false;
  /// Whether neighbouring threads take neighbouring lines, since those are closer in memory than a line's
  /// points.
  bool lines_first = false;
  bool real_ends = false;
};

/// The integer types whose working type is Real, the likeliest first.
template <class Real>
using IntegersOf =
    std::conditional_t<std::is_same_v<Real, float>, TypeList<std::uint16_t, std::uint8_t, std::int16_t>,
                       TypeList<std::uint32_t, std::int32_t>>;

/// Lines are numbered in a mixed radix, with a digit for each LineDigit of the pass. This splits a number
/// into its digits.
struct LineNumbering {
  FastDivisor counts[max_line_digits];
  int frequencies[max_line_digits] = {};
  int rank = 0;
  int total = 1;
  /// The true count of the first digit. counts[0] may be rounded up to whole tiles, which keeps tiles
  /// aligned.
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

/// One word of the plan's table of entries, as make_entry packs it.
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

/// The planned steps, and room for one each to clear, load and store.
inline constexpr int max_bound_steps = max_fft_steps + 3;

/// A planned pass, bound to the memory of one call.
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
  /// A tile has 2^line_bits lines, and each line has `slots` threads.
  int line_bits = 0;
  int slots = 1;
  int step_count = 0;
  /// Whether threads are assigned to the tile again before the last step, so that their stores coalesce as
  /// well as their loads.
  bool reassigns_threads = false;
};

}  // namespace kopix::detail
