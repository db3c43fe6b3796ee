#include <cmath>
#include <map>
#include <numbers>

#include "reference_windows.hpp"
#include "window_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;

void check_destriped(const GuardedImage& source, const GuardedImage& result, std::int64_t size) {
  const ElementType working = working_type(source.view().type());
  std::map<std::array<std::int64_t, 3>, Values> lines;
  result.check([&](const Position& at) {
    Values& line = lines[{at.row, at.col, at.channel}];
    if (line.empty()) line = reference::destripe(source.original(), size, at);
    return reference::exactly(
        reference::stored(reference::stored(line[at.frame], working), result.view().type()));
  });
}

/// A product of two cosines, which the filter only scales, far from the edges.
struct Ripple {
  double down;
  double along;

  [[nodiscard]] double at(const Position& pixel, double gain = 1) const {
    const double turn = 2 * std::numbers::pi;
    return 100 + 40 * gain * std::cos(turn * down * static_cast<double>(pixel.row)) *
                     std::cos(turn * along * static_cast<double>(pixel.col + pixel.frame));
  }
};

constexpr kopix::PaganinOptions phase{.pixel_size = 3, .distance = 0.05, .energy = 25, .ratio = 100};

}  // namespace

TEST_SUITE_BEGIN("jobs");

PROPERTY("destripe sorts stably, in any type and layout", 271, 60) {
  Shape shape = random.shape(round % 3 == 0 ? 150 : 20, 3, 30, 2);
  shape.frames += 2;
  const ElementType from = random.type();
  const GuardedImage source(from, shape, random.spotty(from, shape, round % 2 == 0), random.placement());
  const GuardedImage result(round % 4 == 0 ? random.type() : from, shape, random.placement());
  const std::int64_t size = random.one_of(std::array{1, 2, 3, 5, 10, 11, 21, 34, 37});
  INFO(source, ", size ", size);
  kopix::destripe(Exec(), source.view(), result.view(), {size});
  check_destriped(source, result, size);
}

TEST_CASE("lines that no team can hold are merged, and rows go in batches") {
  Random random(272);
  for (const auto& [type, shape] : {std::pair(f32, Shape{4097, 1, 9}), std::pair(u8, Shape{13'001, 5, 6}),
                                    std::pair(f64, Shape{5000, 1, 7})}) {
    const GuardedImage stack(type, shape, random.spotty(type, shape, true));
    const kopix::DestripePlan plan(Exec(), {shape.frames, 2, shape.cols}, type);
    kopix::destripe(Exec(), stack.view(), stack.view(), plan);
    check_destriped(stack, stack, 5);
  }
}

PROPERTY("Paganin's filter scales each frequency by its formula, in any type and layout", 273, 12) {
  const Shape shape{random.integer(1, 3), random.integer(50, 70), random.integer(50, 70),
                    random.integer(1, 2)};
  const Ripple ripple{random.real(0, 0.2), random.real(0, 0.2)};
  Values values;
  reference::for_each_position(shape, [&](const Position& at) { values.push_back(ripple.at(at)); });
  const ElementType type = round % 2 == 0 ? f32 : f64;
  const GuardedImage source(type, shape, values, random.placement());
  const GuardedImage result(type, shape, random.placement());
  INFO(source);
  const kopix::PaganinPlan plan(Exec(), {2, shape.rows, shape.cols, shape.channels}, type, phase);
  kopix::paganin(Exec(), source.view(), result.view(), plan);
  const double squared = (ripple.down * ripple.down + ripple.along * ripple.along) / 9e-12;
  const double gain = 1 / (1 + std::numbers::pi * 1.239841984e-9 / 25 * 0.05 * 100 * squared);
  result.check([&](const Position& at) {
    // The edges' part falls by e in 1.5 pixels.
    const auto inset =
        static_cast<double>(std::min({at.row, at.col, shape.rows - 1 - at.row, shape.cols - 1 - at.col}));
    const double margin = 0.01 + 80 * std::exp(-inset / 1.5) + 1 / (1 + inset * inset);
    return reference::Expected{ripple.at(at, gain) - margin, ripple.at(at, gain) + margin};
  });
}

TEST_CASE("Paganin's filter continues each edge with its own values") {
  for (const Shape& shape : {Shape{1, 1, 90}, Shape{1, 90, 1}, Shape{1, 90, 90}}) {
    const auto is_bright = [](const Position& at) { return at.row >= 45 || at.col >= 45; };
    Values values;
    reference::for_each_position(shape,
                                 [&](const Position& at) { values.push_back(is_bright(at) ? 200 : 10); });
    const GuardedImage source(u8, shape, values);
    const GuardedImage result(f32, shape);
    kopix::paganin(Exec(), source.view(), result.view(), phase);
    CHECK(result.values().front() == doctest::Approx(10).epsilon(1e-3));
    CHECK(result.values().back() == doctest::Approx(200).epsilon(1e-4));
  }
}

TEST_CASE("a value that is not finite counts as its frame's mean, and stays") {
  const Shape shape{3, 40, 33};
  Values values(shape.elements(), 5);
  std::fill_n(values.begin(), 40 * 33, 9);
  values[7] = not_a_number;
  values[2 * 40 * 33 + 500] = -infinity;
  const GuardedImage stack(f32, shape, values, {Layout::column_major});
  kopix::paganin(Exec(), stack.view(), stack.view(), phase);
  stack.check([&](const Position& at) {
    const double value = reference::get(stack.original(), at);
    return reference::Expected{value - 1e-5, value + 1e-5};
  });
}

TEST_CASE("sinograms swap frames and rows") {
  const GuardedImage stack(u16, {2, 3, 1}, {1, 2, 3, 4, 5, 6});
  const GuardedImage swapped(u16, {3, 2, 1});
  kopix::sinograms(Exec(), stack.view(), swapped.view());
  CHECK(swapped.values() == Values{1, 4, 2, 5, 3, 6});
}

TEST_CASE("impossible scans are refused") {
  const GuardedImage pair(f32, {2, 3, 4});
  const auto retrieve = [&](const kopix::PaganinOptions& options) {
    kopix::paganin(Exec(), pair.view(), pair.view(), options);
  };
  CHECK_REFUSED(kopix::destripe(Exec(), pair.view(), pair.view()), "at least 3");
  CHECK_REFUSED(kopix::validate(kopix::DestripeOptions{0}), "size is 0");
  CHECK_REFUSED(retrieve({0, 1, 25, 1}), "pixel size is 0");
  CHECK_REFUSED(retrieve({1, -1, 25, 1}), "distance is -1");
  CHECK_REFUSED(retrieve({1, 1, 25'000, 1}), "must be in keV");
  CHECK_REFUSED(retrieve({1, 1, 25, not_a_number}), "ratio is nan");
  CHECK_REFUSED(retrieve({1e-6, 1, 25, 1}), "would blur over");
  CHECK_REFUSED(
      kopix::destripe(Exec(), pair.view(), pair.view(), kopix::DestripePlan(Exec(), {3, 3, 4}, f32)),
      "the plan is for");
  pair.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
