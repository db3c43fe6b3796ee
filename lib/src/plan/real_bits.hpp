#pragma once

#include <array>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// Calls move(source, destination) with regions of a real type that cover the same bits. That takes one call,
/// or two for c128 if no axis can hold the real and imaginary parts. Source and destination have the same
/// type and shape.
template <class Move>
void as_real_bits(Region source, Region destination, const Move& move) {
  if (source.type == ElementType::c64) source.type = destination.type = ElementType::f64;
  if (source.type != ElementType::c128) return move(source, destination);
  std::array pair{complex_part(source, 0), complex_part(destination, 0)};
  for (int axis = axis_count - 1; axis >= 0; --axis) {
    if (source.extents[axis] == 1 || (source.strides[axis] == 1 && destination.strides[axis] == 1)) {
      for (Region& region : pair) {
        region.extents[axis] *= 2;
        region.strides[axis] = 1;
      }
      return move(pair[0], pair[1]);
    }
  }
  move(pair[0], pair[1]);
  move(complex_part(source, 1), complex_part(destination, 1));
}

}  // namespace kopix::detail
