#include <cmath>

#include "window_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using kopix::KernelOptions;
using kopix::Weights;

Weights random_weights(const Shape& shape, Random& random) {
  Values values = random_taps(static_cast<int>(shape.elements()), random.integer(0, 2) == 0, random);
  // The tuned kernels take floats only where no weight is 0.
  if (random.integer(0, 3) > 0) std::ranges::replace(values, 0.0, 1.0);
  return {shape, values};
}

void check_kernel(const WindowCase& drawn, const KernelOptions& options, bool turned) {
  INFO(drawn, ", kernel ", options.weights.shape(), ", turned ", turned);
  turned ? kopix::convolve(Exec(), drawn.source.view(), drawn.destination.view(), options)
         : kopix::correlate(Exec(), drawn.source.view(), drawn.destination.view(), options);
  drawn.destination.check([&](const Position& at) {
    return reference::correlate(drawn.source.original(), drawn.to, options, turned, at);
  });
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

PROPERTY("square kernels of 3 to 11, in any type and layout", 201, 200) {
  const WindowCase drawn(random, round, frames_for(random, round));
  const int side = 2 * random.integer(1, 5) + 1;
  check_kernel(drawn,
               drawn.with_border(KernelOptions{random_weights({1, side, side}, random)},
                                 random.one_of(Values{0, -300, 2.5})),
               round % 7 < 2);
}

PROPERTY("kernels of any rows, columns and frames", 202, 240) {
  const bool is_volume = round % 5 == 0;
  const WindowCase drawn(random, round,
                         is_volume ? volume_for(random, round) : frames_for(random, round + 1));
  const Shape shape = is_volume
                          ? random.shape(5, 6, 6, 1)
                          : random.one_of(std::array{random.shape(1, 6, 6, 1), random.shape(1, 20, 20, 1),
                                                     random.shape(1, 2, 90, 1)});
  check_kernel(drawn, drawn.with_border(KernelOptions{random_weights(shape, random)}, 7), round % 7 < 3);
}

PROPERTY("a plan keeps NaN and infinities within the kernel's reach, by either method", 203, 60) {
  const Shape shape = random.shape(2, 50, 60, 2);
  const Shape kernel_shape =
      round % 3 == 0 ? random.shape(1, 9, 9, 1) : Shape{1, random.integer(21, 24), random.integer(20, 25)};
  const ElementType type = round % 2 == 0 ? f32 : f64;
  Values pixels(shape.elements());
  for (double& pixel : pixels)
    pixel = random.integer(0, 600) == 0 ? random.one_of(Values{not_a_number, infinity, -infinity})
                                        : random.integer(0, 9);
  const Values weights = random_taps(static_cast<int>(kernel_shape.elements()), true, random);
  const GuardedImage source(type, shape, pixels, random.placement());
  const GuardedImage kernel(f32, kernel_shape, weights, random.placement());
  const GuardedImage result(type, shape, random.placement());
  const KernelOptions options{
      {kernel_shape, weights}, random.one_of(all_borders), random.one_of(Values{0, 3, not_a_number})};
  const kopix::ConvolveOptions how{options.border, options.border_value};
  const bool turned = round % 4 < 2;
  INFO(source, ", kernel ", kernel_shape, ", border ", static_cast<int>(how.border), " of ",
       how.border_value);
  turned ? kopix::convolve(Exec(), source.view(), kernel.view(), result.view(), how)
         : kopix::correlate(Exec(), source.view(), kernel.view(), result.view(), how);
  result.check([&](const Position& at) {
    const reference::Expected exact = reference::correlate(source.original(), f64, options, turned, at);
    // The sums are whole numbers of a few thousand, and a transform rounds them all alike.
    return reference::Expected{exact.low - 0.02, exact.high + 0.02};
  });
}

PROPERTY("gradients and Laplacians of frames and of volumes", 204, 240) {
  const bool is_volume = round % 5 < 2;
  const WindowCase drawn(random, round, is_volume ? volume_for(random, round) : frames_for(random, round));
  const auto options = drawn.with_border(kopix::DerivativeOptions{is_volume}, -2.5);
  INFO(drawn, ", volume ", is_volume);
  kopix::gradient(Exec(), drawn.source.view(), drawn.destination.view(), options);
  drawn.destination.check([&](const Position& at) {
    return reference::gradient(drawn.source.original(), drawn.to, options, at);
  });
  kopix::laplace(Exec(), drawn.source.view(), drawn.destination.view(), options);
  drawn.destination.check(
      [&](const Position& at) { return reference::laplace(drawn.source.original(), drawn.to, options, at); });
}

TEST_CASE("a Gaussian's derivatives give the slope and the curvature along their own axis") {
  Values bowl;
  reference::for_each_position({1, 41, 41}, [&](const Position& at) {
    bowl.push_back(static_cast<double>(3 * at.col + (at.row - 20) * (at.row - 20)));
  });
  const GuardedImage source(f64, {1, 41, 41}, bowl);
  const auto at_centre = [&](const kopix::DerivativeOrders& order) {
    const GuardedImage pixel(f64, {1, 1, 1});
    kopix::gaussian(Exec(), source.view(), pixel.view(),
                    {.origin = kopix::Origin{20, 20}, .horizontal = 2.0, .vertical = 3.0, .order = order});
    return pixel.values()[0];
  };
  CHECK(at_centre({.horizontal = 1}) == doctest::Approx(3).epsilon(0.01));
  CHECK(at_centre({.vertical = 1}) == doctest::Approx(0));
  CHECK(at_centre({.vertical = 2}) == doctest::Approx(2).epsilon(0.01));
}

TEST_CASE("bad kernels are refused, and nothing is written") {
  const GuardedImage from(f32, {1, 4, 6});
  const GuardedImage to(f32, {1, 4, 6});
  const auto correlate = [&](const Weights& weights) {
    kopix::correlate(Exec(), from.view(), to.view(), KernelOptions{weights});
  };
  CHECK_REFUSED(correlate({}), "the kernel is empty");
  CHECK_REFUSED(correlate({{1, not_a_number}}), "a weight is nan");
  CHECK_REFUSED(correlate({{1, 1e300}}), "a weight is 1e+300");
  CHECK_REFUSED(correlate({{1, 2}, {3}}), "the first row has 2 values, but another has 1");
  CHECK_REFUSED(correlate({Shape{1, 2, 2}, Values(3, 1.0)}), "needs 4 values, but there are 3");
  CHECK_REFUSED(correlate({Shape{1, 21, 21}, Values(441, 1.0)}), "more than 400 take");
  CHECK_REFUSED(kopix::correlate(Exec(), to.view(), to.view(), KernelOptions{{{1, 2}}}),
                "cannot run in place");
  CHECK_REFUSED(kopix::laplace(Exec(), from.view(), to.view().roi(0, 0, 4, 5)), "source is 1x4x6x1");
  CHECK_REFUSED(kopix::gaussian(Exec(), from.view(), to.view(), {.order = {3}}), "order");
  to.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
