#include <limits>
#include <numeric>
#include <span>

#include "filter_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;

void check_filter(const GuardedImage& source, const GuardedImage& destination, const FilterOptions& options) {
  kopix::filter(Exec(), source.view(), destination.view(), options);
  check_result(source, destination, options);
}

/// Filters `line` as a row and as a column, which must agree.
Values filtered(const Values& line, const Values& taps, Border border) {
  const GuardedImage source = row_of(u16, line);
  const GuardedImage across = row_of(u16, line);
  kopix::filter(Exec(), source.view(), across.view(), {.horizontal = taps, .border = border});

  Values two_columns;
  for (const double value : line) two_columns.insert(two_columns.end(), 2, value);
  const GuardedImage tall(u16, {.rows = std::ssize(line), .cols = 2}, two_columns);
  const GuardedImage down(u16, tall.view().shape());
  kopix::filter(Exec(), tall.view(), down.view(), {.vertical = taps, .border = border});
  const Values result = across.values();
  down.check(
      [&](const Position& at) { return reference::exactly(result.at(static_cast<std::size_t>(at.row))); });
  return result;
}

}  // namespace

TEST_SUITE_BEGIN("filter");

TEST_CASE("every number of direct taps, on each axis and in each accumulator") {
  Random random(10);
  for (int taps = 1; taps <= kopix::max_direct_taps; ++taps) {
    for (const ElementType type : {u8, u16, f64}) {
      const int channels = random.integer(1, 4);
      const GuardedImage wide(type, {1, 5, 150, channels}, {Layout::aligned_pitch}, random);
      check_filter(wide, {f32, wide.view().shape(), {Layout::aligned_pitch}},
                   random_options(taps, random.integer(0, 2), random));
      const GuardedImage tall(type, {1, 150, 6, 1}, {Layout::aligned_pitch}, random);
      check_filter(tall, {type, tall.view().shape(), {Layout::aligned_pitch}},
                   random_options(random.integer(0, 2), taps, random));
    }
  }
}

TEST_CASE("the longest direct filter fits scratch with any number of channels") {
  Random random(11);
  for (const int channels : {1, 3, 16, 40, 1100}) {
    for (const ElementType type : {f32, f64}) {
      const GuardedImage source(type, {1, 1, 2, channels}, {}, random);
      check_filter(source, {type, source.view().shape()}, random_options(65, 65, random));
    }
  }
}

TEST_CASE("every pair of layouts, and of types") {
  Random random(12);
  for (const Layout from : all_layouts) {
    for (const Layout to : all_layouts) {
      for (const ElementType type : kopix::element_types) {
        const Shape shape{random.integer(1, 2), random.integer(1, 21), random.integer(1, 40),
                          random.integer(1, 3)};
        const GuardedImage source(type, shape, {from, random.integer(0, 17)}, random);
        const GuardedImage destination(random.type(), shape, {to, random.integer(0, 17)});
        const int horizontal = random.integer(0, 6);
        check_filter(source, destination, random_options(horizontal, random.integer(0, 6), random));
      }
    }
  }
}

PROPERTY("any taps on any shape, type and pair of layouts", 20, 300) {
  const auto taps = [&](int most) { return random.integer(0, random.integer(0, 5) == 0 ? most : 5); };
  const bool is_wide = round % 2 == 0;
  const Shape shape = is_wide ? random.shape(2, 9, 300, 4) : random.shape(2, 90, 20, 4);
  const Placement placement = random.placement();
  const GuardedImage source(random.type(), shape, placement, random);
  const GuardedImage destination(
      round % 3 == 0 ? random.type() : source.view().type(), shape,
      {round % 5 == 0 ? random.placement().layout : placement.layout, random.integer(0, 17)});
  const int horizontal = taps(is_wide ? 65 : 9);
  check_filter(source, destination, random_options(horizontal, taps(is_wide ? 9 : 65), random));
}

PROPERTY("a stack of short frames has the bits of its frames, filtered one by one", 21, 40) {
  const bool is_wide = round % 3 == 0;
  Shape shape = is_wide ? random.shape(1, 8, 2500, 2) : random.shape(1, 32, 32, 3);
  if (shape.empty()) return;
  shape.frames = (1 << 16) / shape.elements() + random.integer(1, 3);
  const Placement placement = random.placement();
  const GuardedImage source(random.type(), shape, placement, random);
  const Placement destination{placement.layout, random.integer(0, 17)};
  const GuardedImage together(round % 2 == 0 ? random.type() : source.view().type(), shape, destination);
  const int horizontal = random.integer(0, round % 4 == 0 ? 65 : 9);
  const FilterOptions options =
      random_options(horizontal, random.integer(0, round % 4 == 1 ? 65 : 9), random);
  kopix::filter(Exec(), source.view(), together.view(), options);
  const Values all = together.values();
  INFO("from ", source, " to ", together);
  // The destination's strides choose which axis goes first, and so the last bits.
  const GuardedImage apart(together.view().type(), shape, destination);
  const std::array frames{std::int64_t{0}, shape.frames / 2, shape.frames - 1};
  for (const std::int64_t frame : frames)
    kopix::filter(Exec(), source.view().frame(frame), apart.view().frame(frame), options);
  const Values some = apart.values();
  const std::int64_t size = shape.elements() / shape.frames;
  for (const std::int64_t frame : frames)
    CHECK(std::ranges::equal(std::span(some).subspan(frame * size, size),
                             std::span(all).subspan(frame * size, size)));
}

PROPERTY("frames or channels that lie closer together than pixels, on either side", 23, 150) {
  Shape shape{random.integer(2, 40), random.integer(1, 40), random.integer(1, 60)};
  if (round % 4 == 0) shape = {random.integer(1, 2), shape.rows, shape.cols, shape.frames};
  std::array layouts{round % 4 == 0 ? Layout::dense : Layout::column_major, random.placement().layout};
  if (round % 3 == 0) layouts[1] = layouts[0];
  if (round % 2 == 1) std::swap(layouts[0], layouts[1]);
  const GuardedImage source(random.type(), shape, {layouts[0], random.integer(0, 17)}, random);
  std::array counts{random.integer(0, round % 10 == 0 ? 65 : 12), random.integer(0, 3)};
  if (random.integer(0, 1) == 0) std::swap(counts[0], counts[1]);
  FilterOptions options = random_options(counts[0], counts[1], random);
  if (round % 5 == 0) {
    options.origin = {shape.rows / 3, shape.cols / 4};
    shape = {shape.frames, (shape.rows + 1) / 2, (shape.cols + 1) / 2, shape.channels};
  }
  check_filter(source, {random.type(), shape, {layouts[1], random.integer(0, 17)}}, options);
}

TEST_CASE("stacks of short frames, with each border and with an origin") {
  Random random(22);
  for (const Shape& shape : {Shape{1100, 8, 8}, Shape{45, 25, 30, 2}, Shape{3, 4, 5501}}) {
    const GuardedImage source(u16, {shape.frames, shape.rows + 2, shape.cols + 2, shape.channels}, {},
                              random);
    for (const Border border : all_borders) {
      FilterOptions options = random_options(7, 6, random);
      options.border = border;
      options.origin = kopix::Origin{random.integer(0, 2), random.integer(0, 2)};
      check_filter(source, {f32, shape}, options);
    }
  }
}

TEST_CASE("sizes on either side of each tile, at offsets from 0 to 17") {
  Random random(13);
  int offset = 0;
  for (const int rows : {1, 7, 8, 9, 31, 32, 33, 65}) {
    for (const int cols : {1, 3, 4, 5, 63, 64, 65, 127, 128, 129, 255, 257, 511, 513, 1030}) {
      const Shape shape{1, rows, cols, cols < 300 ? random.integer(1, 3) : 1};
      const ElementType type = random.one_of(std::array{u8, u16, i16, f32, f64});
      const auto pitch = [&] {
        return random.one_of(std::array{Layout::aligned_pitch, Layout::aligned_pitch, Layout::odd_pitch});
      };
      const GuardedImage source(type, shape, {pitch(), random.integer(0, 17)}, random);
      const GuardedImage destination(type, shape, {pitch(), offset++ % 18});
      const int horizontal = random.integer(0, 5);
      check_filter(source, destination, random_options(horizontal, random.integer(0, 5), random));
    }
  }
}

TEST_CASE("weighted means round exactly, next to ties and at the ends of the range") {
  // Divisors decide between a reciprocal and a true quotient, and weights whether results can overflow.
  Random random(19);
  for (const ElementType type : {u8, u16, i16, u32, i32}) {
    const GuardedImage source(type, {.rows = 19, .cols = 203}, {Layout::aligned_pitch}, random);
    for (int divisor = 2; divisor < 300; divisor += divisor < 130 ? 1 : 7) {
      const double excess = random.one_of(Values{0, 0, 1});
      const Layout layout = random.one_of(std::array{Layout::aligned_pitch, Layout::odd_pitch});
      check_filter(source, {type, source.view().shape(), {layout}},
                   {.horizontal = {1.0 + excess, divisor - 1.0}, .divisor = divisor});
    }
  }
}

TEST_CASE("a Gaussian keeps an integer type's extremes") {
  for (const auto& [type, value] : std::vector<std::pair<ElementType, double>>{
           {u8, 255.0}, {u16, 65535.0}, {i16, -32768.0}, {i16, 32767.0}}) {
    for (const double sigma : {0.5, 2.0, 8.0}) {
      const GuardedImage source(type, {.rows = 16, .cols = 32}, Values(std::size_t{16} * 32, value));
      const GuardedImage destination(type, source.view().shape(), {Layout::aligned_pitch});
      kopix::gaussian(Exec(), source.view(), destination.view(), {.sigma = sigma});
      CHECK(destination.values() == source.values());
    }
  }
}

TEST_CASE("a plan for short taps takes a source that is broadcast") {
  Random random(20);
  const GuardedImage source(u16, {.rows = 8, .cols = 9}, {}, random);
  const GuardedImage destination(f32, {2, 8, 9, 3});
  const FilterOptions options = random_options(3, 5, random);
  const kopix::FilterPlan plan(Exec(), source.view().shape(), options);
  kopix::filter(Exec(), source.view(), destination.view(), plan);
  check_result(source, destination, options);
}

TEST_CASE("a team marches through many batches") {
  // Only a job this large gives each team of a GPU more than one batch.
  Random random(14);
  const GuardedImage source(u16, {.rows = 700, .cols = 140}, {Layout::aligned_pitch}, random);
  const kopix::Image<std::uint16_t> stack("stack", {Exec().concurrency() > 1000 ? 600 : 4, 700, 140});
  const GuardedImage last(u16, source.view().shape());
  for (const auto& [horizontal, vertical] : std::vector<std::pair<int, int>>{{3, 10}, {0, 37}, {6, 0}}) {
    const FilterOptions options = random_options(horizontal, vertical, random);
    kopix::filter(Exec(), source.view(), stack, options);
    kopix::copy(Exec(), stack.frame(stack.frames() - 1), last.view());
    check_result(source, last, options);
  }
}

PROPERTY("a destination at an origin reads ghost cells, and the border past them", 15, 200) {
  const int rows = random.integer(1, 30);
  const int cols = random.integer(1, 60);
  const Shape inner{2, random.integer(1, rows), random.integer(1, cols), random.integer(1, 3)};
  const Placement placement = random.placement();
  const GuardedImage source(random.type(),
                            {random.integer(1, 2), rows, cols, round % 5 == 0 ? 1 : inner.channels},
                            placement, random);
  FilterOptions options = random_options(round % 8, round % 7, random);
  options.origin = {random.integer(0, rows - static_cast<int>(inner.rows)),
                    random.integer(0, cols - static_cast<int>(inner.cols))};
  check_filter(source, {random.type(), inner, {placement.layout, random.integer(0, 17)}}, options);
}

TEST_CASE("whole taps are exact however large their sums") {
  Random random(16);
  const Values binomial{1,     16,   120,  560,  1820, 4368, 8008, 11440, 12870,
                        11440, 8008, 4368, 1820, 560,  120,  16,   1};
  const std::array<FilterOptions, 5> filters{{
      {.horizontal = {63, 2, 63}, .divisor = 128},
      {.horizontal = binomial, .divisor = 65536},
      {.horizontal = {-9000, 25000, -9000}, .divisor = 7000},
      {.horizontal = binomial, .vertical = binomial, .divisor = std::int64_t{1} << 32},
      {.vertical = {1, 1}, .divisor = 2},
  }};
  for (const FilterOptions& options : filters) {
    for (const ElementType type : {u8, u16, i16}) {
      const GuardedImage source(type, {.rows = 20, .cols = 90}, {}, random);
      for (const ElementType to : {type, f32, i32})
        check_filter(source, {to, source.view().shape()}, options);
    }
  }
}

TEST_CASE("every quotient of a 16-bit value rounds as a division does") {
  Values all(65536);
  std::iota(all.begin(), all.end(), 0.0);
  const GuardedImage source(u16, {.rows = 64, .cols = 1024}, all);
  for (const auto& [tap, divisor] :
       std::vector<std::pair<int, int>>{{1, 6}, {127, 254}, {127, 81}, {125, 4194302}, {40001, 80002}}) {
    for (const ElementType to : {u16, f32}) {
      check_filter(source, {to, source.view().shape()},
                   {.horizontal = {static_cast<double>(tap)}, .divisor = divisor});
    }
  }
}

TEST_CASE("NaN and infinity spread no further than the taps") {
  for (const double odd :
       {std::numeric_limits<double>::quiet_NaN(), -std::numeric_limits<double>::infinity()}) {
    Values values(std::size_t{30} * 40, 1.0);
    values[13 * 40 + 17] = odd;
    const GuardedImage source(f32, {.rows = 30, .cols = 40}, values);
    check_filter(source, {f32, source.view().shape()},
                 {.horizontal = {1, 2}, .vertical = {1, 2, 1}, .divisor = 12});
    check_filter(source, {f32, source.view().shape()},
                 {.vertical = {1, 1, 1}, .border = Border::constant, .border_value = odd});
  }
}

TEST_CASE("the five borders have SciPy's meanings") {
  const Values five(5, 1.0);
  CHECK(filtered({1, 2, 4, 8}, five, Border::reflect) == Values{10, 16, 23, 26});
  CHECK(filtered({1, 2, 4, 8}, five, Border::mirror) == Values{13, 17, 19, 20});
  CHECK(filtered({1, 2, 4, 8}, five, Border::nearest) == Values{9, 16, 23, 30});
  CHECK(filtered({1, 2, 4, 8}, five, Border::wrap) == Values{19, 23, 16, 17});
  CHECK(filtered({1, 2, 4, 8}, five, Border::constant) == Values{7, 15, 15, 14});
}

TEST_CASE("taps may be wider than the image") {
  const Values nine(9, 1.0);
  CHECK(filtered({1, 2, 4}, nine, Border::reflect) == Values{24, 21, 18});
  CHECK(filtered({1, 2, 4}, nine, Border::mirror) == Values{19, 20, 22});
  CHECK(filtered({1, 2, 4}, nine, Border::nearest) == Values{19, 22, 25});
  CHECK(filtered({1, 2, 4}, nine, Border::wrap) == Values{21, 21, 21});
  CHECK(filtered({1, 2, 4}, nine, Border::constant) == Values{7, 7, 7});
}

TEST_CASE("taps correlate, and an even number is centred as in SciPy") {
  CHECK(filtered({1, 2, 4, 8}, {1, 10}, Border::constant) == Values{10, 21, 42, 84});
  CHECK(filtered({1, 2, 4, 8}, {0, 0, 1}, Border::constant) == Values{2, 4, 8, 0});
}

TEST_CASE("a region is isolated, unless its parent is passed with an origin") {
  const GuardedImage parent = row_of(u8, {100, 1, 2, 4, 100});
  const GuardedImage result = row_of(u8, {0, 0, 0});
  kopix::filter(Exec(), parent.view().roi(0, 1, 1, 3), result.view(),
                {.horizontal = {1, 1, 1}, .border = Border::constant});
  CHECK(result.values() == Values{3, 7, 6});
  kopix::filter(Exec(), parent.view(), result.view(),
                {.horizontal = {1, 1, 1}, .origin = kopix::Origin{0, 1}});
  CHECK(result.values() == Values{103, 7, 106});
}

TEST_CASE("gaussian and box are filters with their taps") {
  const Values taps = kopix::gaussian_taps(0.5);
  REQUIRE(taps.size() == 5);
  CHECK(taps[2] == doctest::Approx(0.7865707258873422).epsilon(1e-14));
  CHECK(taps[0] == doctest::Approx(0.00026386508273735414).epsilon(1e-14));
  CHECK(kopix::gaussian_taps(0) == Values{1});

  Random random(17);
  const GuardedImage source(u16, {2, 30, 41}, {}, random);
  const GuardedImage result(f32, source.view().shape());
  kopix::gaussian(Exec(), source.view(), result.view(), {.sigma = 2, .border = Border::mirror});
  check_result(
      source, result,
      {.horizontal = kopix::gaussian_taps(2), .vertical = kopix::gaussian_taps(2), .border = Border::mirror});
  kopix::box(Exec(), source.view(), result.view(), {.size = 4, .border = Border::wrap});
  check_result(
      source, result,
      {.horizontal = Values(4, 1.0), .vertical = Values(4, 1.0), .divisor = 16, .border = Border::wrap});
}

TEST_SUITE_END();

}  // namespace testing
