#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include <kopix/detail/backend/instructions.hpp>
#include <kopix/element_type.hpp>

#include "engine/fft/plan/fft_sizes.hpp"
#include "engine/fft/plan/fft_tile.hpp"

// The shapes of butterfly that each Fourier kernel has code for. Each shape is inlined, and adds to the
// kernel's size.

namespace kopix::detail {

/// Where a step stands in its pass. The staged kernel has separate code for each place, and the general
/// kernel has one for `anywhere`.
enum class StepPlace : std::uint8_t { anywhere, first, inner, last };

/// One number for a shape, so that the compiler can choose among them with a table of jumps.
KOPIX_INLINE constexpr int shape_key(int radix, int rows, bool untangles) {
  return untangles ? 48 + rows : rows == 1 ? radix : 40 + rows;
}

KOPIX_INLINE int shape_key(const FftStep& step) {
  return shape_key(step.radix, step.rows, step.kind == FftStep::Kind::untangle);
}

template <int Radix, int Rows = 1, bool Untangles = false>
struct StepShape {
  static constexpr int radix = Radix;
  static constexpr int rows = Rows;
  static constexpr bool untangles = Untangles;
  static constexpr int key = shape_key(Radix, Rows, Untangles);
};

template <int... Radices>
TypeList<StepShape<Radices>..., StepShape<8, 2>, StepShape<4, 4>, StepShape<2, 8>, StepShape<2, 8, true>,
         StepShape<2, 4, true>, StepShape<2, 2, true>, StepShape<2, 1, true>>
    with_folded_rows(std::integer_sequence<int, Radices...> /*radices*/);

template <int... Below>
auto with_radices_from_2(std::integer_sequence<int, Below...> /*below*/)
    -> decltype(with_folded_rows(std::integer_sequence<int, Below + 2 ...>{}));

template <int LargestRadix>
using EveryShape = decltype(with_radices_from_2(std::make_integer_sequence<int, LargestRadix - 1>{}));
using OuterShapes = decltype(with_folded_rows(std::integer_sequence<int, 16, 8, 4>{}));
using InnerShapes = TypeList<StepShape<16>, StepShape<8, 2>, StepShape<4, 4>, StepShape<8>, StepShape<4>>;

inline constexpr int max_staged_steps = 5;

template <class... Shapes>
bool is_staged_among(TypeList<Shapes...> /*shapes*/, const FftStep& step) {
  return step.kind <= FftStep::Kind::untangle && ((shape_key(step) == Shapes::key) || ...) && !step.across &&
         !step.chirps && step.product != Product::kernel;
}

/// Whether the staged kernel has code for each of these steps in its place.
inline bool can_be_staged(std::span<const FftStep> steps) {
  const auto outer = [](const FftStep& step) {
    return is_staged_among(OuterShapes{}, step) && step.product == Product::none &&
           step.joins_rows == (step.rows > 1);
  };
  const auto inner = [](const FftStep& step) {
    return is_staged_among(InnerShapes{}, step) && !step.joins_rows;
  };
  return steps.size() >= 2 && steps.size() <= max_staged_steps && outer(steps.front()) &&
         outer(steps.back()) && std::ranges::all_of(steps.subspan(1, steps.size() - 2), inner);
}

}  // namespace kopix::detail
