#pragma once

#include <cstdint>

#include <kopix/options/border.hpp>
#include <kopix/options/resample.hpp>
#include <kopix/shape.hpp>

namespace kopix {

/// Where a pixel of the destination lies in the source: matrix * (row, col) + offset. Whole numbers are the
/// centres of pixels.
struct AffineMap {
  double matrix[2][2] = {{1, 0}, {0, 1}};
  double offset[2] = {0, 0};
};

/// A position must lie nearer than this to the source's first pixel, along each axis.
inline constexpr double max_warp_position = 1 << 28;

struct WarpOptions {
  /// 0 takes the nearest pixel, 1 interpolates linearly, and 3 by a cubic B-spline.
  std::int64_t order = 1;
  Border border = Border::reflect;
  double border_value = 0.0;
  /// Whether the source ends at the centres of its outermost pixels. A constant border then starts there,
  /// with no blending, and one that wraps lays the last pixel on the first. Those are SciPy's `constant` and
  /// `wrap`.
  bool ends_at_centres = false;
  /// Without it, order 3 takes the pixels for the spline's coefficients, which blurs them.
  bool prefilter = true;
};

/// The map that turns a source anticlockwise, with row 0 at the top, and lays its centre on the
/// destination's.
AffineMap rotation(const Shape& source, const Shape& destination, double degrees);

/// A turn about the centre, anticlockwise with row 0 at the top, and then a shift.
struct Motion {
  Shift shift = {};
  double degrees = 0;
};

/// What a map that only turns and shifts does to frames of this shape. The angle is from -180 to 180.
Motion motion_of(const AffineMap& map, const Shape& shape);

/// The shape that holds all of a turned source, as SciPy's `rotate` gives it.
Shape rotated_shape(const Shape& source, double degrees);

/// Throws what `warp` would for these options, with no need of an image.
void validate(const WarpOptions& options);

}  // namespace kopix
