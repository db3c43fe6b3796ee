#include "synthetic_detector.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace demo {
namespace {

/// The length of a ray's path through a ball at the origin.
double chord(double x, double y, double radius) {
  return 2 * std::sqrt(std::max(radius * radius - x * x - y * y, 0.0));
}

double transmission(double x, double y) {
  return 0.95 *
         std::exp(-1.2 * (chord(x, y, 0.7) - chord(x - 0.25, y + 0.2, 0.2) - chord(x + 0.3, y - 0.1, 0.1)));
}

}  // namespace

Exposures expose(const kopix::Shape& stack) {
  const std::int64_t pixels = stack.rows * stack.cols;
  Exposures exposures{.stack = std::vector<std::uint16_t>(stack.elements()),
                      .dark = std::vector<std::uint16_t>(pixels),
                      .flat = std::vector<std::uint16_t>(pixels)};
  std::minstd_rand engine(1);
  std::uniform_real_distribution<double> noise(-1, 1);
  std::vector<double> column_gains(stack.cols);
  for (double& gain : column_gains) gain = 1 + 0.2 * noise(engine);

  for (std::int64_t frame = 0; frame < stack.frames; ++frame) {
    for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
      const std::int64_t row = pixel / stack.cols;
      const std::int64_t col = pixel % stack.cols;
      const double x = 2.0 * static_cast<double>(col) / static_cast<double>(stack.cols) - 1;
      const double y = 2.0 * static_cast<double>(row) / static_cast<double>(stack.rows) - 1;
      const double dark = row / 32 % 2 == 0 ? 1500 : 4000;
      const double beam = 22'000 * column_gains[col] * (1 - 0.3 * (x * x + y * y));
      const double seen = transmission(x - 0.01 * static_cast<double>(frame), y) * (1 + 0.15 * noise(engine));
      exposures.dark[pixel] = static_cast<std::uint16_t>(dark);
      exposures.flat[pixel] = static_cast<std::uint16_t>(dark + beam);
      exposures.stack[frame * pixels + pixel] = static_cast<std::uint16_t>(dark + beam * seen);
    }
  }
  return exposures;
}

}  // namespace demo
