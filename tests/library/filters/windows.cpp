#include <cmath>
#include <limits>

#include "engine/window/median_plan.hpp"
#include "property.hpp"
#include "reference_windows.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using kopix::Border;
using kopix::Combination;
using kopix::Resampling;
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr std::array borders{Border::reflect, Border::mirror, Border::nearest, Border::wrap,
                             Border::constant};

/// Half of the pairs have one type and one layout, as the tuned kernels need.
struct Pair {
  ElementType from;
  ElementType to;
  Placement placement;
  GuardedImage source;
  GuardedImage destination;

  Pair(Random& random, int round, const Shape& source_shape, const Shape& destination_shape)
      : from(random.type()),
        to(round % 2 == 0 ? from : random.type()),
        placement(random.placement()),
        source(from, source_shape, random.spotty(from, source_shape, round % 3 == 0), placement),
        destination(to, destination_shape,
                    {round % 4 < 2 ? placement.layout : random.placement().layout, random.integer(0, 17)}) {}
};

template <class Call>
Values result_of(const Shape& shape, const Call& call) {
  const GuardedImage result(f32, shape);
  call(result.view());
  return result.values();
}

}  // namespace

TEST_SUITE_BEGIN("combine");

PROPERTY("every method along every axis, for any length, layout and type", 65, 720) {
  const int axis = random.one_of(std::array{0, 0, 0, 1, 2});
  kopix::detail::PerAxis extents = kopix::detail::per_axis(random.shape(2, 4, 70, 3));
  extents[axis] = round % 10 == 0 ? random.integer(65, 700) : random.integer(0, 66);
  const Shape shape{extents[0], extents[1], extents[2], extents[3]};
  extents[axis] = 1;
  const Pair pair(random, round, shape, {extents[0], extents[1], extents[2], extents[3]});
  const kopix::CombineOptions options{static_cast<Combination>(random.integer(0, 5)), random.real(0.8, 3),
                                      random.integer(1, 5), static_cast<kopix::Spread>(round / 2 % 2)};
  INFO(pair.source, " along ", axis, " by method ", static_cast<int>(options.method));
  if (axis == 0) kopix::combine(Exec(), pair.source.view(), pair.destination.view(), options);
  if (axis == 1) kopix::column_profile(Exec(), pair.source.view(), pair.destination.view(), options);
  if (axis == 2) kopix::row_profile(Exec(), pair.source.view(), pair.destination.view(), options);
  pair.destination.check([&](const Position& at) {
    return reference::combine(pair.source.original(), axis, pair.to, options, at);
  });
}

TEST_CASE("many frames of many pixels, with an odd distance between them") {
  Random random(66);
  const GuardedImage stack(u16, {67, 257, 257}, {}, random);
  const GuardedImage mean(f32, {1, 257, 257});
  kopix::combine(Exec(), stack.view(), mean.view());
  mean.check([&](const Position& at) { return reference::combine(stack.original(), 0, f32, {}, at); });
}

TEST_CASE("medians of as many frames as each network holds, and of one more") {
  Random random(76);
  for (const std::int64_t frames : {8, 9, 16, 17, 32, 33, 64, 65, 127, 128, 129}) {
    for (const ElementType type : {u16, f32, f64}) {
      const Shape shape{frames, 5, 70};
      const GuardedImage stack(type, shape, random.spotty(type, shape, type == f32));
      const GuardedImage median(f64, {1, 5, 70});
      kopix::combine(Exec(), stack.view(), median.view(), {Combination::median});
      median.check([&](const Position& at) {
        return reference::combine(stack.original(), 0, f64, {Combination::median}, at);
      });
    }
  }
}

TEST_CASE("clipping as many frames as each network holds, and one more") {
  Random random(78);
  for (const std::int64_t frames : {1, 2, 3, 15, 16, 17, 31, 32, 33, 63, 64, 65, 300}) {
    for (const ElementType type : {u16, f32, f64}) {
      const Shape shape{frames, 3, 70};
      const GuardedImage stack(type, shape, random.spotty(type, shape, frames % 2 == 1));
      const GuardedImage result(f64, {1, 3, 70});
      const kopix::CombineOptions options{Combination::sigma_clip, 1.1};
      kopix::combine(Exec(), stack.view(), result.view(), options);
      result.check(
          [&](const Position& at) { return reference::combine(stack.original(), 0, f64, options, at); });
    }
  }
}

TEST_CASE("clipping drops a ray from few frames, and spares faint counts") {
  const auto clipped = [](ElementType type, const Values& values, kopix::Spread spread = kopix::Spread::mad) {
    const GuardedImage stack(type, {std::ssize(values), 1, 1}, values);
    return result_of({1, 1, 1}, [&](const auto& result) {
      kopix::combine(Exec(), stack.view(), result,
                     kopix::CombineOptions{.method = Combination::sigma_clip, .spread = spread});
    })[0];
  };
  CHECK(clipped(f32, {99, 60'000, 101}) == 100);
  CHECK(clipped(u16, {100, 100, 60'000, 100, 100}) == 100);
  CHECK(clipped(u16, {100, 100, 60'000, 100, 100}, kopix::Spread::standard_deviation) == 12'080);
  Values faint(16, 0);
  faint[3] = 2;
  CHECK(clipped(u8, faint) == 0.125);
  CHECK(clipped(f32, {7, 7, 7, 9}) == 7.5);
}

TEST_CASE("a part of a stack is clipped to the same bits as the whole") {
  Random random(77);
  for (const std::int64_t frames : {40, 300}) {
    const GuardedImage stack(f64, {frames, 40, 100}, {}, random);
    const GuardedImage whole(f64, {1, 40, 100});
    const GuardedImage part(f64, {1, 1, 7});
    const kopix::CombineOptions clip{Combination::sigma_clip};
    kopix::combine(Exec(), stack.view(), whole.view(), clip);
    kopix::combine(Exec(), stack.view().roi(0, 0, 1, 7), part.view(), clip);
    const Values all = whole.values();
    CHECK(part.values() == Values(all.begin(), all.begin() + 7));
  }
}

TEST_CASE("a cosmic ray is clipped, NaN is skipped, and infinities are values") {
  const auto of = [](const Values& values, Combination method) {
    const GuardedImage stack(f32, {std::ssize(values), 1, 1}, values);
    return result_of({1, 1, 1},
                     [&](const auto& result) { kopix::combine(Exec(), stack.view(), result, {method}); })[0];
  };
  CHECK(of({10, 11, 9, 10, 12, 8, 10, 11, 9, 10, 5000, inf}, Combination::sigma_clip) == 10);
  CHECK(of({nan, 1, 4, nan}, Combination::median) == 2.5);
  CHECK(of({inf, 1, inf}, Combination::median) == inf);
  CHECK(of({inf, inf}, Combination::min) == inf);
  CHECK(of({nan, nan}, Combination::sum) == 0);
  CHECK(std::isnan(of({nan, nan}, Combination::max)));
  Values zeros(100, -0.0);
  std::fill_n(zeros.begin(), 40, 0.0);
  std::fill_n(zeros.begin(), 20, -std::numeric_limits<float>::denorm_min());
  CHECK(of(zeros, Combination::median) == 0);
}

TEST_CASE("a destination of the wrong shape, or within the stack, is refused") {
  const GuardedImage stack(f32, {3, 4, 5});
  const GuardedImage result(f32, {1, 4, 5});
  CHECK_REFUSED(kopix::row_profile(Exec(), stack.view(), result.view()), "destination must be 3x4x1x1");
  CHECK_REFUSED(kopix::combine(Exec(), stack.view(), stack.view().frame(2)), "cannot run in place");
  CHECK_REFUSED(kopix::combine(Exec(), stack.view(), result.view(), {.sigma = 0}), "sigma is 0");
  CHECK_REFUSED(kopix::combine(Exec(), stack.view(), result.view(), {.rounds = 0}), "rounds is 0");
  result.check_untouched();
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("median");

namespace {

/// Draws a border, an origin, types, layouts and perhaps a threshold for a window of `rows` by `cols`.
void check_any_median(Random& random, int round, const Shape& shape, int rows, int cols) {
  kopix::MedianOptions options{.size = rows,
                               .border = random.one_of(borders),
                               .border_value = random.one_of(std::array{0.0, 7.0, -2.5, 0.1, nan})};
  if (cols != rows) options.horizontal = cols;
  if (round % 5 == 0) options.origin = {random.integer(0, 2), random.integer(0, 3)};
  const Pair pair(random, round,
                  options.origin ? Shape{1, shape.rows + 2, shape.cols + 3, shape.channels} : shape, shape);
  std::optional<double> threshold;
  if (round % 7 < 2) threshold = random.one_of(std::array{0.0, 1.0, 90.5, 20'000.0});
  INFO(pair.source, " window ", rows, "x", cols, " border ", static_cast<int>(options.border));
  if (threshold) {
    kopix::despeckle(
        Exec(), pair.source.view(), pair.destination.view(),
        {*threshold, options.size, options.border, options.border_value, options.origin, options.horizontal});
  } else {
    kopix::median(Exec(), pair.source.view(), pair.destination.view(), options);
  }
  pair.destination.check([&](const Position& at) {
    return reference::median(pair.source.original(), pair.to, options, threshold, at);
  });
}

void check_median_of(ElementType type, const Shape& shape, const Values& values,
                     const kopix::MedianOptions& options) {
  const GuardedImage source(type, shape, values);
  const GuardedImage result(f64, shape);
  INFO(source, " size ", options.size);
  kopix::median(Exec(), source.view(), result.view(), options);
  result.check(
      [&](const Position& at) { return reference::median(source.original(), f64, options, {}, at); });
}

}  // namespace

PROPERTY("medians and despeckling of small squares, for any border, origin, layout and type", 67, 300) {
  const int size = random.one_of(std::array{1, 3, 3, 3, 5, 5, 7, 7, 9});
  check_any_median(random, round, random.shape(2, 40, 24, 3), size, size);
}

PROPERTY("medians and despeckling of rectangles", 79, 100) {
  const auto side = [&] { return 2 * random.integer(0, 8) + 1; };
  check_any_median(random, round, random.shape(2, 45, 45, 1), side(), side());
}

PROPERTY("medians and despeckling along rows or columns", 80, 120) {
  const int length = 2 * random.integer(1, round % 11 == 0 ? 127 : 18) + 1;
  const bool along_rows = random.integer(0, 1) == 0;
  const Shape shape = random.integer(0, 1) == 0 ? random.shape(2, 12, 150, 2) : random.shape(2, 150, 12, 2);
  check_any_median(random, round, shape, along_rows ? 1 : length, along_rows ? length : 1);
}

PROPERTY("medians and despeckling of windows that are sorted in batches", 81, 30) {
  const auto side = [&] { return round % 10 == 1 ? 255 : 2 * random.integer(20, 35) + 1; };
  const int rows = side();
  check_any_median(random, round, rows == 255 ? random.shape(1, 4, 4, 1) : random.shape(1, 40, 5, 2), rows,
                   side());
}

TEST_CASE("large medians of ramps, plateaus and holes, which take many batches") {
  Random random(82);
  const Shape shape{1, 36, 36};
  const std::array<std::function<double(int, int)>, 5> pictures{
      [](int row, int col) { return 40 * row - col; },
      [&](int, int col) { return col < 18 ? 5 : random.integer(0, 9); },
      [&](int row, int) { return row % 2 == 0 ? 65535 : random.integer(0, 60) * 1100; },
      [&](int row, int col) { return row < 30 || col % 3 == 0 ? nan : random.real(-1, 1); },
      [&](int, int) { return random.one_of(std::array{-inf, inf, nan}); }};
  const std::array types{i32, u8, u16, f32, f64};
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    Values values;
    for (int k = 0; k < shape.elements(); ++k) values.push_back(pictures[i](k / 36, k % 36));
    check_median_of(types[i], shape, values, {.size = 47, .border = Border::nearest});
  }
}

TEST_CASE("every method skips NaN, however many there are, and keeps infinities") {
  Random random(83);
  const Shape shape{1, 30, 30};
  for (const int percent : {30, 97}) {
    Values values = random.flags(shape, percent);
    for (double& value : values)
      value = value != 0 ? nan : random.one_of(std::array{-inf, inf, 3e38, random.real(-9, 9)});
    for (const ElementType type : {f32, f64}) {
      for (const std::int64_t size : {3, 5, 7, 9}) {
        check_median_of(type, shape, values, {.size = size});
        check_median_of(type, shape, values, {.size = size, .vertical = 1});
      }
    }
  }
}

TEST_CASE("medians from and to a stack whose frames are the fastest axis") {
  Random random(84);
  const Shape shape{11, 37, 21};
  const GuardedImage stack(u16, shape, {}, random);
  const Kokkos::View<std::uint16_t***, Kokkos::LayoutLeft> view("left", shape.frames, shape.rows, shape.cols);
  const auto left = kopix::as_nhw(view);
  for (const kopix::MedianOptions& options : std::vector<kopix::MedianOptions>{
           {}, {.vertical = 1}, {.horizontal = 1}, {.size = 3, .horizontal = 5}}) {
    const auto expected = [&](const Position& at) {
      return reference::median(stack.original(), u16, options, {}, at);
    };
    const GuardedImage from_left(f32, shape);
    kopix::copy(Exec(), stack.view(), left);
    kopix::median(Exec(), left, from_left.view(), options);
    from_left.check(expected);

    const GuardedImage to_left(u16, shape);
    kopix::median(Exec(), stack.view(), left, options);
    kopix::copy(Exec(), left, to_left.view());
    to_left.check(expected);
  }
}

TEST_CASE("every window has tiles that fit the least scratch") {
  constexpr int limit = kopix::detail::least_batch_scratch;
  for (const std::int64_t rows : {1, 3, 31, 45, 47, 129, 255}) {
    for (const std::int64_t cols : {1, 3, 31, 45, 47, 129, 255}) {
      for (const int key_bytes : {2, 4, 8}) {
        const auto plan = kopix::detail::plan_median({rows, cols}, 2160, 2560, key_bytes, {limit, limit});
        CHECK(plan.row.window == rows);
        CHECK(plan.scratch_bytes <= limit);
      }
    }
  }
}

TEST_CASE("every window of a volume has tiles that fit the least scratch") {
  constexpr std::int64_t most = kopix::max_median_volume;
  for (std::int64_t depth = 3; depth * 9 <= most; depth += 2) {
    for (std::int64_t rows = 3; depth * rows * 3 <= most; rows += 2) {
      for (std::int64_t cols = 3; depth * rows * cols <= most; cols += 2) {
        for (const int key_bytes : {2, 4, 8}) {
          const int limit = kopix::detail::least_volume_scratch(key_bytes);
          const auto plan =
              kopix::detail::plan_volume_median(depth, {rows, cols}, {64, 64, 64}, key_bytes, limit);
          REQUIRE_MESSAGE(plan.capacity > 0, depth, " x ", rows, " x ", cols, ", keys of ", key_bytes);
          REQUIRE(plan.scratch_bytes <= limit);
        }
      }
    }
  }
}

TEST_CASE("the networks are right on random windows of zeros and ones, which are their hardest") {
  Random random(68);
  const Shape shape{1, 300, 300};
  const GuardedImage source(u8, shape, random.flags(shape, 50));
  const GuardedImage result(u8, shape);
  for (const std::int64_t size : {3, 5, 7}) {
    kopix::median(Exec(), source.view(), result.view(), {size});
    result.check(
        [&](const Position& at) { return reference::median(source.original(), u8, {size}, {}, at); });
  }
}

TEST_CASE("a median of a row, and never in place") {
  const GuardedImage row = row_of(f32, {9, 1, 8, 2, 7});
  CHECK(result_of({1, 1, 5}, [&](const auto& result) {
          kopix::median(Exec(), row.view(), result, kopix::MedianOptions{.border = Border::nearest});
        }) == Values{9, 8, 2, 7, 7});
  CHECK_REFUSED(kopix::median(Exec(), row.view(), row.view()), "cannot run in place");
  row.check_untouched();
}

PROPERTY("bad pixels take the median of their nearest good ones, in place too", 69, 120) {
  const Shape shape = random.shape(10, 12, 14, 3);
  const Shape flags{round % 3 == 0 ? shape.frames : 1, shape.rows, shape.cols,
                    round % 5 == 0 ? shape.channels : 1};
  const Pair pair(random, round, shape, shape);
  const GuardedImage mask(u8, flags, random.flags(flags, random.one_of(std::array{10, 60, 95})),
                          random.placement());
  const kopix::RepairOptions options{random.integer(1, 3), 42};
  const GuardedImage& result = round % 4 == 0 ? pair.source : pair.destination;
  kopix::repair(Exec(), pair.source.view(), mask.view(), result.view(), options);
  result.check([&](const Position& at) {
    return reference::repair(pair.source.original(), mask.original(), pair.to, options, at);
  });
}

TEST_CASE("even windows, negative thresholds and masks of the wrong size are refused") {
  const GuardedImage source(u16, {1, 4, 5});
  const GuardedImage result(u16, {1, 4, 5});
  const GuardedImage mask(u8, {1, 5, 4});
  for (const std::int64_t size : {4, 0, -3, 257})
    CHECK_REFUSED(kopix::median(Exec(), source.view(), result.view(), {size}), "must be odd");
  CHECK_REFUSED(kopix::median(Exec(), source.view(), result.view(), {.horizontal = 2}),
                "horizontal size is 2");
  CHECK_REFUSED(kopix::despeckle(Exec(), source.view(), result.view(), {.vertical = 257}),
                "vertical size is 257");
  CHECK_REFUSED(kopix::despeckle(Exec(), source.view(), result.view(), {-1}), "threshold is -1");
  CHECK_REFUSED(kopix::median(Exec(), source.view(), result.view(), {.origin = kopix::Origin{1, 0}}),
                "does not lie within");
  CHECK_REFUSED(kopix::repair(Exec(), source.view(), mask.view(), result.view()), "the mask is 1x5x4x1");
  CHECK_REFUSED(kopix::repair(Exec(), source.view(), mask.view().transposed(), result.view(), {0}),
                "radius is 0");
  result.check_untouched();
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("resample");

TEST_CASE("a stack that is shifted frame by frame has NaN where it saw nothing") {
  const Kokkos::View<kopix::Shift*> shifts("shifts", 1);
  Kokkos::deep_copy(shifts, kopix::Shift{0, 1.5});
  const GuardedImage row = row_of(u8, {2, 4, 8, 16});
  const Values moved =
      result_of({1, 1, 4}, [&](const auto& result) { kopix::shift(Exec(), row.view(), shifts, result); });
  CHECK(std::isnan(moved[0]));
  CHECK(std::isnan(moved[1]));
  CHECK(Values{moved[2], moved[3]} == Values{3, 6});
}

PROPERTY("bins of any factors, layout and type", 70, 250) {
  kopix::BinOptions options{.factor = random.integer(1, 4), .sum = round % 5 == 0};
  if (round % 7 == 0) options.horizontal = random.integer(1, 9);
  const Shape shape = random.shape(2, 45, 50, 3);
  const Pair pair(random, round, shape, kopix::binned_shape(shape, options));
  kopix::bin(Exec(), pair.source.view(), pair.destination.view(), options);
  pair.destination.check(
      [&](const Position& at) { return reference::bin(pair.source.original(), pair.to, options, at); });
}

TEST_CASE("the sum of a large bin does not wrap") {
  for (const std::int64_t factor : {181, 182}) {
    const GuardedImage white(u16, {1, factor, factor}, Values(factor * factor, 65535));
    const GuardedImage sum(f64, {1, 1, 1});
    kopix::bin(Exec(), white.view(), sum.view(), {.factor = factor, .sum = true});
    CHECK(sum.values()[0] == 65535 * factor * factor);
  }
}

PROPERTY("resizing by any method, ratio, layout and type", 71, 450) {
  const Shape shape = random.shape(2, 40, 40, 4);
  const Pair pair(random, round, shape,
                  {shape.frames, random.integer(1, 40), random.integer(1, 40), shape.channels});
  const auto method = static_cast<Resampling>(random.integer(0, 2));
  INFO(pair.source, " by method ", static_cast<int>(method));
  kopix::resize(Exec(), pair.source.view(), pair.destination.view(), {method});
  pair.destination.check([&](const Position& at) {
    return reference::resize(pair.source.original(), pair.destination.original(), method, at);
  });
}

TEST_CASE("a band of a resized image has the rows of the whole, and needs those that they are made of") {
  const GuardedImage column(f32, {1, 4, 1}, Values{0, 4, 8, 12});
  const auto band = [&](Resampling method, std::int64_t first, std::int64_t rows,
                        std::int64_t whole_rows = 8) {
    return result_of({1, 2, 1}, [&](const auto& result) {
      kopix::resize(Exec(), column.view().roi(first, 0, rows, 1), result,
                    {method, kopix::ResizeBands{{first, 4}, {5, whole_rows}}});
    });
  };
  CHECK(band(Resampling::linear, 2, 2) == Values{9, 11});
  CHECK(band(Resampling::nearest, 2, 2) == Values{8, 12});
  CHECK(band(Resampling::area, 1, 3) == Values{8, 12});
  CHECK_REFUSED(band(Resampling::linear, 1, 2), "must hold rows 2 to 3");
  CHECK_REFUSED(band(Resampling::area, 3, 1), "must hold rows 2 to 3");
  CHECK_REFUSED(band(Resampling::linear, 2, 2, 6), "2 rows from row 5 of 6");
}

TEST_CASE("pixel centres lie at halves, and an equal size changes nothing") {
  const auto resized = [](const Values& values, std::int64_t cols) {
    return result_of({1, 1, cols},
                     [&](const auto& result) { kopix::resize(Exec(), row_of(f32, values).view(), result); });
  };
  CHECK(resized({0, 8}, 4) == Values{0, 2, 6, 8});
  CHECK(resized({0, 4, 8, 12}, 2) == Values{2, 10});
  CHECK(resized({1, inf, -inf, 4}, 4) == Values{1, inf, -inf, 4});
}

PROPERTY("shifts of any size, border, layout and type, for all frames or for each", 72, 250) {
  const Shape shape = random.shape(3, 40, 24, 3);
  const Pair pair(random, round, shape, shape);
  const kopix::ShiftOptions options{random.one_of(borders), random.one_of(std::array{7.5, nan})};
  const auto pixels = [&] {
    return random.integer(0, 2) == 0 ? random.integer(-3, 3)
                                     : random.real(-60, 60) / (round % 3 == 0 ? 1 : 10);
  };
  const Kokkos::View<kopix::Shift*, Kokkos::SharedHostPinnedSpace> shifts("shifts", shape.frames);
  for (std::int64_t frame = 0; frame < shape.frames; ++frame) shifts(frame) = {pixels(), pixels()};
  const bool common = round % 5 == 0;
  if (common) {
    kopix::shift(Exec(), pair.source.view(), shifts(0), pair.destination.view(), options);
  } else {
    kopix::shift(Exec(), pair.source.view(), shifts, pair.destination.view(), options);
  }
  pair.destination.check([&](const Position& at) {
    return reference::shift(pair.source.original(), pair.to, shifts(common ? 0 : at.frame), options, at);
  });
}

TEST_CASE("a shift on the device that is NaN or too far gives a frame of NaN") {
  const GuardedImage source(u8, {3, 1, 2}, Values(6, 5));
  const Kokkos::View<kopix::Shift*, Kokkos::SharedHostPinnedSpace> shifts("shifts", 3);
  shifts(0).row = nan;
  shifts(2).col = -1e300;
  const GuardedImage result(f32, {3, 1, 2});
  kopix::shift(Exec(), source.view(), shifts, result.view());
  result.check([](const Position& at) { return reference::exactly(at.frame == 1 ? 5 : nan); });
}

TEST_CASE("zero factors, wrong shapes and wild shifts are refused") {
  const GuardedImage source(u16, {2, 5, 7});
  const GuardedImage result(f32, {2, 5, 7});
  CHECK_REFUSED(kopix::bin(Exec(), source.view(), result.view(), {0}), "a factor is 0");
  CHECK_REFUSED(kopix::bin(Exec(), source.view(), result.view(), {2}), "destination must be 2x2x3x1");
  CHECK_REFUSED(kopix::resize(Exec(), source.view().roi(0, 0, 0, 7), result.view()), "has no pixels");
  CHECK_REFUSED(kopix::resize(Exec(), result.view().roi(0, 0, 2, 2), result.view()), "cannot run in place");
  CHECK_REFUSED(kopix::shift(Exec(), source.view(), {nan, 0}, result.view()), "a shift is nan");
  CHECK_REFUSED(kopix::shift(Exec(), source.view(), Kokkos::View<kopix::Shift*>("three", 3), result.view()),
                "there are 3 shifts");
  result.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
