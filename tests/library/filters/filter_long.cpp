#include <limits>

#include "filter_cases.hpp"

namespace testing {

using enum kopix::ElementType;

TEST_SUITE_BEGIN("filter");

PROPERTY("a plan runs filters of any length", 18, 60) {
  const Shape shape{2, random.integer(1, 26), random.integer(1, 26), random.integer(1, 2)};
  std::array counts{random.integer(60, 100), random.integer(0, 3)};
  if (round % 2 == 0) std::swap(counts[0], counts[1]);
  FilterOptions options = random_options(counts[0], counts[1], random);
  Shape inner = shape;
  if (round % 3 == 0) {
    inner = {1, (shape.rows + 1) / 2, (shape.cols + 1) / 2, shape.channels};
    options.origin = {shape.rows / 3, shape.cols / 2};
  }
  const kopix::FilterPlan plan(Exec(), shape, options);
  CHECK(plan.workspace_bytes() == kopix::FilterPlan<>::workspace_bytes(shape, options));
  CHECK((plan.workspace_bytes() == 0) == (std::max(counts[0], counts[1]) <= kopix::max_direct_taps));
  const GuardedImage source(random.type(), {inner.frames, shape.rows, shape.cols, shape.channels},
                            random.placement(), random);
  const GuardedImage destination(random.type(), inner, random.placement());
  kopix::filter(Exec(), source.view(), destination.view(), plan);
  check_result(source, destination, options);
}

PROPERTY("long taps and boxes on lines of several tiles, in any layouts", 24, 120) {
  // Each count is the last or the first of a way to sum.
  const int count = round % 3 == 0
                        ? random.integer(66, 1100)
                        : random.one_of(std::array{80, 81, 128, 129, 130, 256, 257, 258, 640, 641, 769});
  Shape shape{random.integer(1, 3), random.integer(1, 400), random.integer(1, 3), random.integer(1, 2)};
  FilterOptions options = random_options(random.integer(0, 2), count, random);
  if (round % 4 < 3) options.vertical = Values(count, random.one_of(Values{1, 1, -3, 0.01}));
  options.part_origin = {random.integer(-300, 300), random.integer(-300, 300)};
  if (round % 2 == 0) {
    std::swap(shape.rows, shape.cols);
    std::swap(options.horizontal, options.vertical);
  }
  const GuardedImage source(random.type(), shape, random.placement(), random);
  if (round % 5 == 0) {
    options.origin = {shape.rows / 3, shape.cols / 4};
    shape = {shape.frames, (shape.rows + 1) / 2, (shape.cols + 1) / 2, shape.channels};
  }
  const GuardedImage destination(random.type(), shape, random.placement());
  kopix::filter(Exec(), source.view(), destination.view(),
                kopix::FilterPlan(Exec(), source.view().shape(), options));
  check_result(source, destination, options);
}

TEST_CASE("a long box on both axes is exact for integers") {
  Random random(25);
  for (const ElementType type : {u8, u16, i32}) {
    for (const int narrow_side : {32, 33, 64, 65}) {
      const GuardedImage source(type, {.rows = 3, .cols = 140}, random.placement(), random);
      const GuardedImage destination(type, source.view().shape());
      const FilterOptions options{.horizontal = Values(narrow_side, 1.0),
                                  .vertical = Values(70, 1.0),
                                  .divisor = std::int64_t{70} * narrow_side,
                                  .border = random.one_of(all_borders),
                                  .border_value = 9};
      kopix::filter(Exec(), source.view(), destination.view(),
                    kopix::FilterPlan(Exec(), source.view().shape(), options));
      check_result(source, destination, options);
    }
  }
}

TEST_CASE("NaN, infinity and a huge value spoil only the long windows that hold them") {
  using Limits = std::numeric_limits<double>;
  Random random(26);
  const Shape shape{.rows = 3, .cols = 1500};
  Values values(shape.elements());
  for (double& value : values) value = static_cast<float>(random.real(0, 1));
  values[700] = Limits::quiet_NaN();
  values[shape.cols + 640] = Limits::infinity();
  values[2 * shape.cols + 383] = 0x1p100;
  const GuardedImage source(f32, shape, values);
  for (const Values& taps : {Values(71, 1.0), Values(300, 1.0), Values(801, 1.0), kopix::gaussian_taps(20)}) {
    const GuardedImage destination(f32, shape);
    const FilterOptions options{.horizontal = taps, .border = Border::constant};
    kopix::filter(Exec(), source.view(), destination.view(), kopix::FilterPlan(Exec(), shape, options));
    check_result(source, destination, options);
  }
}

TEST_CASE("a part of a long box has the bits of the whole") {
  Random random(27);
  const GuardedImage source(f32, {.rows = 400, .cols = 300}, {}, random);
  for (const int size : {67, 201, 701}) {
    FilterOptions options = as_filter(kopix::BoxOptions{.size = size});
    const GuardedImage whole(f32, source.view().shape());
    kopix::filter(Exec(), source.view(), whole.view(),
                  kopix::FilterPlan(Exec(), source.view().shape(), options));
    const Values expected = whole.values();
    options.origin = options.part_origin = {171, 45};
    kopix::filter(Exec(), source.view(), whole.view().roi(171, 45, 150, 200),
                  kopix::FilterPlan(Exec(), source.view().shape(), options));
    const bool same = whole.values() == expected;
    CHECK(same);
  }
}

TEST_CASE("one frame of a long box has the bits of the stack, also between layouts") {
  Random random(28);
  const Shape shape{3, 90, 90};
  const GuardedImage source(f32, shape, {Layout::column_major}, random);
  const GuardedImage result(f32, shape);
  const kopix::FilterPlan plan(Exec(), shape, as_filter(kopix::BoxOptions{.size = 71}));
  kopix::filter(Exec(), source.view(), result.view(), plan);
  const Values expected = result.values();
  kopix::filter(Exec(), source.view().frame(1), result.view().frame(1), plan);
  const bool same = result.values() == expected;
  CHECK(same);
}

TEST_CASE("a box far longer than its many lines takes little workspace") {
  const FilterOptions options{.horizontal = Values(65'537, 1.0), .border = Border::wrap};
  CHECK(kopix::FilterPlan<Exec>::workspace_bytes({.rows = 1'000'000, .cols = 16}, options) < 10'000'000);

  // These lines go in two turns. Each window is 32768 times its line, and the pixel itself.
  Random random(29);
  const Shape shape{.rows = 2100, .cols = 2};
  const GuardedImage source(u8, shape, {}, random);
  const GuardedImage result(u32, shape);
  kopix::filter(Exec(), source.view(), result.view(), kopix::FilterPlan(Exec(), shape, options));
  Values expected = source.values();
  for (std::size_t first = 0; first < expected.size(); first += 2) {
    const double line = expected[first] + expected[first + 1];
    expected[first] += 32'768 * line;
    expected[first + 1] += 32'768 * line;
  }
  const bool same = result.values() == expected;
  CHECK(same);
}

TEST_CASE("2001 normalised taps keep a constant image constant") {
  const Shape shape{.rows = 9, .cols = 30};
  const GuardedImage source(f32, shape, Values(270, 1234.5));
  for (const Border border : all_borders) {
    const GuardedImage result(f32, shape);
    const kopix::FilterPlan plan(Exec(), shape,
                                 kopix::as_filter(kopix::GaussianOptions{250, border, 1234.5}));
    kopix::filter(Exec(), source.view(), result.view(), plan);
    CHECK(result.values() == source.values());
  }
}

TEST_SUITE_END();

}  // namespace testing
