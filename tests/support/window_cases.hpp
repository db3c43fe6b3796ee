#pragma once

#include <optional>

#include <kopix/detail/special_values.hpp>

#include "filter_cases.hpp"
#include "reference_neighbourhoods.hpp"

// What the tests of kernels, stencils, morphology, warps and volumes share.

namespace testing {

using kopix::detail::infinity;
using kopix::detail::not_a_number;

/// Wide enough for whole packs and patches in one round of four, and often smaller than the window otherwise.
inline Shape frames_for(Random& random, int round) {
  return round % 4 == 0 ? Shape{1, random.integer(30, 70), random.integer(130, 300)}
                        : random.shape(3, 37, 41, 3);
}

inline Shape volume_for(Random& random, int round) {
  return round % 8 == 0 ? Shape{random.integer(20, 40), random.integer(9, 20), random.integer(33, 80)}
                        : random.shape(13, 14, 19, 2);
}

/// A source and a destination. The tuned kernels want one type and aligned rows, so many rounds have those.
/// In a fifth, the destination is a part of the source, whose other pixels are ghost cells.
struct WindowCase {
  WindowCase(Random& random, int round, const Shape& shape, std::optional<ElementType> only = {})
      : from(only.value_or(
            round % 8 == 0 ? random.one_of(std::array{ElementType::u8, ElementType::u16, ElementType::f32})
                           : random.type())),
        to(round % 2 == 0 ? from : random.type()),
        border(random.one_of(all_borders)),
        origin(random.integer(0, 4) == 0 ? std::optional(corner_in(shape, random)) : std::nullopt),
        placement(random.integer(0, 2) == 0 ? Placement{Layout::aligned_pitch} : random.placement()),
        source(from, shape, random.spotty(from, shape, round % 3 == 0), placement),
        destination(to, part_of(shape, random), random.integer(0, 2) > 0 ? placement : random.placement()) {}

  /// Gives options this case's border and origin.
  template <class Options>
  [[nodiscard]] Options with_border(Options options, double border_value) const {
    options.border = border;
    options.border_value = border_value;
    options.origin = origin;
    return options;
  }

  friend std::ostream& operator<<(std::ostream& out, const WindowCase& drawn) {
    return out << "from " << drawn.source << ", border " << static_cast<int>(drawn.border) << ", origin "
               << reference::under({}, drawn.origin);
  }

  ElementType from;
  ElementType to;
  Border border;
  std::optional<kopix::Origin> origin;
  Placement placement;
  GuardedImage source;
  GuardedImage destination;

 private:
  static kopix::Origin corner_in(const Shape& shape, Random& random) {
    const auto some = [&](std::int64_t extent) { return random.integer(0, static_cast<int>(extent) / 3); };
    return {some(shape.rows), some(shape.cols), some(shape.frames)};
  }

  Shape part_of(const Shape& shape, Random& random) const {
    if (!origin) return shape;
    const kopix::Origin after = corner_in(shape, random);
    return {shape.frames - origin->frame - after.frame, shape.rows - origin->row - after.row,
            shape.cols - origin->col - after.col, shape.channels};
  }
};

}  // namespace testing
