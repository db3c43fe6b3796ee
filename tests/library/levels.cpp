#include <cmath>

#include "signals.hpp"
#include "window_cases.hpp"

namespace testing {

using enum kopix::ElementType;

TEST_SUITE_BEGIN("pointwise");

PROPERTY("clipping, thresholds and logarithms, in any type and layout", 251, 120) {
  const Shape shape = random.shape(2, 9, 70, 3);
  const ElementType from = random.type();
  const ElementType to = round % 2 == 0 ? from : random.type();
  const GuardedImage source(from, shape, random.spotty(from, shape, round % 3 == 0), random.placement());
  const GuardedImage result(to, shape, random.placement());
  INFO(source);
  const auto check = [&](long double error, const auto& formula) {
    result.check([&](const Position& at) {
      const long double value = formula(reference::get(source.original(), at));
      const long double margin = error * std::abs(value);
      return reference::Expected{reference::stored(value - margin, to),
                                 reference::stored(value + margin, to)};
    });
  };
  kopix::clip(Exec(), source.view(), result.view(), {.low = -1.5, .high = 200});
  check(0, [](double value) { return std::clamp(value, -1.5, 200.0); });
  kopix::threshold(Exec(), source.view(), result.view(), {.above = 3});
  check(0, [](double value) { return value > 3 ? 1.0 : 0.0; });
  const long double error = working_type(from, to) == f32 ? 0x4p-24 : 0x4p-53;
  kopix::logarithm(Exec(), source.view(), result.view(), {.floor = 0.5});
  check(error, [](long double value) { return std::log(std::max(value, 0.5L)); });
  kopix::minus_log(Exec(), source.view(), result.view());
  check(error, [](long double value) { return -std::log(std::max(value, 1e-6L)); });
}

PROPERTY("a number on either side is an image of that value", 252, 80) {
  const Shape shape = random.shape(2, 9, 70, 3);
  const ElementType to = random.type();
  const GuardedImage source(random.type(), shape, random.placement(), random);
  const GuardedImage result(to, shape, random.placement());
  const double number = random.one_of(Values{0, 3, -0.375});
  const GuardedImage constant(f32, shape, Values(shape.elements(), number));
  const auto check = [&](char sign, const GuardedImage& left, const GuardedImage& right) {
    result.check([&](const Position& at) {
      return reference::arithmetic(sign, left.original(), right.original(), to, at);
    });
  };
  INFO(source, " and ", number);
  kopix::add(Exec(), source.view(), number, result.view());
  check('+', source, constant);
  kopix::subtract(Exec(), number, source.view(), result.view());
  check('-', constant, source);
  kopix::multiply(Exec(), number, source.view(), result.view());
  check('*', constant, source);
  kopix::divide(Exec(), source.view(), number, result.view());
  check('/', source, constant);
  kopix::divide(Exec(), number, source.view(), result.view());
  check('/', constant, source);
}

PROPERTY("complex products, with a complex or a real factor", 253, 60) {
  const Shape shape = random.shape(2, 9, 40, 2);
  const ElementType type = round % 2 == 0 ? c64 : c128;
  const ElementType other = random.one_of(std::array{c64, type, u8, f32});
  const Signal first = random_signal(random, shape, type);
  const Signal second =
      random_signal(random, {round % 3 == 0 ? 1 : shape.frames, shape.rows, shape.cols}, other);
  const GuardedSignal left(type, first, random);
  const GuardedSignal right(other, second, random.placement());
  const GuardedSignal result(type, GuardedSignal::stale(shape), random.placement());
  INFO(left, " times ", right);
  std::visit([&](const auto& factor) { kopix::multiply(Exec(), factor, right.view(), result.view()); },
             left.operand());
  CHECK(relative_error(result.signal(), Signal::of(shape, [&](const Position& at) {
                         return first[at] * second[at];
                       })) < tolerance(type));
  std::visit(
      [&](const auto& factor) { kopix::multiply_conjugate(Exec(), right.view(), factor, result.view()); },
      left.operand());
  CHECK(relative_error(result.signal(), Signal::of(shape, [&](const Position& at) {
                         return second[at] * std::conj(first[at]);
                       })) < tolerance(type));
}

TEST_CASE("bad levels are refused") {
  const GuardedImage image = row_of(f32, {1, 2});
  CHECK_REFUSED(kopix::clip(Exec(), image.view(), image.view(), {.low = 2, .high = 1}),
                "low is 2, which is above high");
  CHECK_REFUSED(kopix::threshold(Exec(), image.view(), image.view(), {not_a_number}), "is NaN");
  CHECK_REFUSED(kopix::minus_log(Exec(), image.view(), image.view(), {1e-300}), "which is 0 in f32");
  CHECK_REFUSED(kopix::multiply(Exec(), GuardedImage(c64, {1, 1, 2}).view(), image.view(), image.view()),
                "a source is complex");
  image.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
