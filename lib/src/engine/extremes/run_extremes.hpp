#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/pack.hpp>

#include "engine/extremes/box_tile_plan.hpp"
#include "engine/window/folds.hpp"

namespace kopix::detail {

enum class Extreme : std::uint8_t { least, greatest };

/// Two keys of 16 bits.
enum class HalfKeys : std::uint32_t {};

KOPIX_INLINE void raise_to(HalfKeys& greatest, HalfKeys other) {
  auto smaller_halves = static_cast<std::uint32_t>(greatest);
  auto larger_halves = static_cast<std::uint32_t>(other);
  order_halves<false>(smaller_halves, larger_halves);
  greatest = HalfKeys{larger_halves};
}

template <class Value>
KOPIX_INLINE void raise_to(Value& greatest, Value other) {
  greatest = Maximising::joined(greatest, other);
}

template <class Value, int Length>
KOPIX_INLINE void raise_to(Pack<Value, Length>& greatest, Pack<Value, Length> other) {
  KOPIX_VECTORISE
  for (int j = 0; j < Length; ++j) raise_to(greatest[j], other[j]);
}

/// Makes each of the first `Count` values the greatest of a window that is `Shift` longer.
template <int Shift, int Count, class Values>
KOPIX_INLINE void lengthen(Values& values) {
  KOPIX_UNROLL
  for (int i = 0; i < Count; ++i) raise_to(values[i], values[i + Shift]);
}

template <class Value, int Length, int Count>
KOPIX_INLINE Block<Value, Length, box_run> first_run_of(const Block<Value, Length, Count>& values) {
  Block<Value, Length, box_run> run;
  KOPIX_UNROLL
  for (int i = 0; i < box_run; ++i) run[i] = values[i];
  return run;
}

/// Boxes up to this side are the commonest. A kernel that takes no others keeps more in registers.
inline constexpr int small_box_side = 3;

template <int Count>
using CountOf = std::integral_constant<int, Count>;

/// Result i is the greatest of the `size` values from number i, in each of some lines. load(k, CountOf<n>())
/// gives a Block of n values from number k. It may be asked for up to three past the last window.
/// `IsSmall` promises a size of at most small_box_side.
template <bool IsSmall, class Load>
KOPIX_INLINE auto run_extremes(int size, const Load& load) {
  if (IsSmall || size <= small_box_side) {
    auto values = load(0, CountOf<box_run + 2>());
    if (size >= 2) lengthen<1, box_run + 1>(values);
    if (size == 3) lengthen<1, box_run>(values);
    return first_run_of(values);
  }
  if (size < box_run) {
    auto values = load(0, CountOf<box_run + 6>());
    lengthen<1, box_run + 5>(values);
    lengthen<2, box_run + 3>(values);
    if (size >= 6) lengthen<2, box_run + 1>(values);
    if (size % 2 == 1) lengthen<1, box_run>(values);
    return first_run_of(values);
  }
  // Every window holds an end of the first run, all values between the runs, and a start of the last run.
  auto results = load(0, CountOf<box_run>());
  KOPIX_NO_UNROLL
  for (int from = box_run; from < size - 1; from += box_run) {
    // In a long window, the last of these loads repeats some values, and so needs no test of each.
    const int start = size < 2 * box_run ? from : smaller(from, size - 1 - box_run);
    const auto middle = load(start, CountOf<box_run>());
    if (size >= 2 * box_run) {
      KOPIX_UNROLL
      for (int i = 0; i < box_run; ++i) raise_to(results[box_run - 1], middle[i]);
    } else {
      KOPIX_UNROLL
      for (int i = 0; i < box_run - 2; ++i) {
        if (from + i < size - 1) raise_to(results[box_run - 1], middle[i]);
      }
    }
  }
  KOPIX_UNROLL
  for (int i = box_run - 2; i >= 0; --i) raise_to(results[i], results[i + 1]);
  auto lasts = load(size - 1, CountOf<box_run>());
  KOPIX_UNROLL
  for (int i = 0; i < box_run; ++i) {
    if (i > 0) raise_to(lasts[i], lasts[i - 1]);
    raise_to(results[i], lasts[i]);
  }
  return results;
}

}  // namespace kopix::detail
