#include <kopix/options/warp.hpp>

#include <array>
#include <cmath>
#include <numbers>

#include <kopix/detail/plan/checks.hpp>

namespace kopix {
namespace {

struct Turn {
  double cosine;
  double sine;
};

/// Quarter turns are exact, so that they mix no pixels.
Turn turn_by(double degrees) {
  detail::check_finite("rotate", "the angle", degrees, ElementType::f64);
  int quarters = 0;
  const double radians = std::remquo(std::fmod(degrees, 360), 90.0, &quarters) * std::numbers::pi / 180;
  const double cosine = std::cos(radians);
  const double sine = std::sin(radians);
  const std::array<Turn, 4> turns{{{cosine, sine}, {-sine, cosine}, {-cosine, -sine}, {sine, -cosine}}};
  return turns.at((quarters + 4) % 4);
}

double centre_of(std::int64_t extent) {
  return static_cast<double>(extent - 1) / 2;
}

}  // namespace

AffineMap rotation(const Shape& source, const Shape& destination, double degrees) {
  const auto [cosine, sine] = turn_by(degrees);
  const double row = centre_of(destination.rows);
  const double col = centre_of(destination.cols);
  return {{{cosine, sine}, {-sine, cosine}},
          {centre_of(source.rows) - (cosine * row + sine * col),
           centre_of(source.cols) - (cosine * col - sine * row)}};
}

Motion motion_of(const AffineMap& map, const Shape& shape) {
  const double cosine = map.matrix[0][0];
  const double sine = map.matrix[0][1];
  const double row = centre_of(shape.rows) - map.offset[0];
  const double col = centre_of(shape.cols) - map.offset[1];
  // The source's centre lands on the destination's, plus the shift. Adding 0 leaves no -0.
  return {
      {cosine * row - sine * col - centre_of(shape.rows), sine * row + cosine * col - centre_of(shape.cols)},
      std::atan2(sine + 0, cosine) * 180 / std::numbers::pi};
}

Shape rotated_shape(const Shape& source, double degrees) {
  detail::check_shape("rotate", source);
  const Turn turn = turn_by(degrees);
  const auto reach = [&](std::int64_t along, std::int64_t across) -> std::int64_t {
    return std::llround(std::abs(turn.cosine) * static_cast<double>(along) +
                        std::abs(turn.sine) * static_cast<double>(across));
  };
  return {source.frames, reach(source.rows, source.cols), reach(source.cols, source.rows), source.channels};
}

void validate(const WarpOptions& options) {
  if (options.order != 0 && options.order != 1 && options.order != 3)
    detail::fail("warp", "order is ", options.order, ", but must be 0, 1 or 3");
  detail::check_border("warp", options.border);
}

}  // namespace kopix
