#include "window_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using kopix::MorphologyOptions;

/// Noise on a slope, since the extremes of large windows of plain noise are all alike.
Values sloping(ElementType type, const Shape& shape, Random& random) {
  Values values;
  reference::for_each_position(shape, [&](const Position& at) {
    const auto slope = static_cast<double>((at.frame + at.row + at.col / 2) % 200);
    values.push_back((slope + random.integer(0, 55)) * (type == u8 ? 1 : 100) - (type == i16 ? 9000 : 0));
  });
  return values;
}

template <class How>
void check_extreme(const GuardedImage& source, const GuardedImage& destination,
                   const MorphologyOptions& options, const How& how, bool greatest) {
  INFO("window ", options.depth, " x ", options.vertical.value_or(options.size), " x ",
       options.horizontal.value_or(options.size), " or ", options.footprint.shape(), ", greatest ", greatest,
       ", constant ", options.border_value);
  greatest ? kopix::dilate(Exec(), source.view(), destination.view(), how)
           : kopix::erode(Exec(), source.view(), destination.view(), how);
  destination.check([&](const Position& at) {
    return reference::exactly(reference::stored(reference::extreme(source.original(), options, greatest, at),
                                                destination.view().type()));
  });
}

double random_constant(Random& random) {
  return random.one_of(Values{0, 2.5, -300, 1e6, not_a_number});
}

MorphologyOptions random_window(Random& random, int most_frames) {
  const Shape shape = random.shape(most_frames, 7, 7, 1);
  if (random.integer(0, 1) == 0)
    return {.horizontal = shape.cols, .vertical = shape.rows, .depth = shape.frames};
  Values places = random.flags(shape, 50);
  places[random.integer(0, static_cast<int>(places.size()) - 1)] = 1;
  return {.footprint = {shape, places}};
}

}  // namespace

TEST_SUITE_BEGIN("morphology");

PROPERTY("small boxes and footprints, in frames and in volumes", 221, 400) {
  const bool is_volume = round % 5 == 0;
  const WindowCase drawn(random, round, is_volume ? volume_for(random, round) : frames_for(random, round));
  const MorphologyOptions square{.size = random.one_of(std::array{3, 3, 5})};
  const auto options = drawn.with_border(round % 7 < 3 ? square : random_window(random, is_volume ? 4 : 1),
                                         random_constant(random));
  INFO(drawn);
  check_extreme(drawn.source, drawn.destination, options, options, random.integer(0, 1) == 0);
}

PROPERTY("boxes that are long along any axis", 222, 160) {
  std::array<std::int64_t, 3> sides{random.one_of(std::array{1, 1, 2}), random.integer(1, 6),
                                    random.integer(1, 6)};
  sides.at(random.one_of(std::array{0, 1, 1, 2, 2})) =
      random.one_of(std::array{random.integer(7, 40), random.integer(41, 129), random.integer(130, 300)});
  if (round % 10 == 1)
    sides = {random.one_of(std::array{1, 1, 5}), random.integer(8, 24), random.integer(8, 24)};
  const Shape shape =
      sides[0] > 2 ? volume_for(random, round + 1) : frames_for(random, round % 16 == 0 ? 0 : 1);
  const WindowCase drawn(random, round, shape);
  const GuardedImage slope(drawn.from, shape, sloping(drawn.from, shape, random), drawn.placement);
  const auto options =
      drawn.with_border(MorphologyOptions{.horizontal = sides[2], .vertical = sides[1], .depth = sides[0]},
                        random_constant(random));
  INFO(drawn);
  const kopix::MorphologyPlan plan(Exec(), shape, drawn.from, options);
  CHECK(plan.workspace_bytes() == plan.workspace_bytes(shape, drawn.from, options));
  check_extreme(round % 3 == 0 ? drawn.source : slope, drawn.destination, options, plan,
                random.integer(0, 1) == 0);
}

TEST_CASE("large squares on frames of several tiles") {
  Random random(223);
  for (const ElementType type : {u8, i16, f32}) {
    const Shape shape{1, 300, 700};
    const GuardedImage source(type, shape, sloping(type, shape, random), {Layout::aligned_pitch});
    for (const std::int64_t size : {15, 51, 129}) {
      // A square is a row and then a column, which the reference can afford.
      const GuardedImage rows(type, shape);
      const MorphologyOptions along{.size = size, .vertical = 1};
      check_extreme(source, rows, along, along, false);
      const GuardedImage between(type, shape, rows.values());
      const GuardedImage square(type, shape, {Layout::aligned_pitch});
      kopix::erode(Exec(), source.view(), square.view(), {.size = size});
      square.check([&](const Position& at) {
        return reference::exactly(
            reference::extreme(between.original(), {.size = size, .horizontal = 1}, false, at));
      });
    }
  }
}

PROPERTY("openings, closings and top-hats are two extremes in turn", 224, 120) {
  const Shape shape = random.shape(5, 30, 40, 2);
  const WindowCase drawn(random, round, shape);
  const auto options = drawn.with_border(random_window(random, 3), random_constant(random));
  MorphologyOptions whole = options;
  whole.origin.reset();
  const int kind = random.integer(0, 2);
  const bool closes = kind == 1;
  Values first;
  reference::for_each_position(shape, [&](const Position& at) {
    first.push_back(reference::extreme(drawn.source.original(), whole, closes, at));
  });
  const GuardedImage between(drawn.from, shape, first);
  if (kind == 0) kopix::opening(Exec(), drawn.source.view(), drawn.destination.view(), options);
  if (kind == 1) kopix::closing(Exec(), drawn.source.view(), drawn.destination.view(), options);
  if (kind == 2) kopix::tophat(Exec(), drawn.source.view(), drawn.destination.view(), options);
  INFO(drawn, ", kind ", kind, ", constant ", options.border_value);
  drawn.destination.check([&](const Position& at) {
    double value = reference::extreme(between.original(), options, !closes, at);
    if (kind == 2)
      value = reference::get(drawn.source.original(), reference::under(at, drawn.origin)) - value;
    if (working_type(drawn.from, drawn.to) == f32) value = static_cast<float>(value);
    return reference::exactly(reference::stored(value, drawn.to));
  });
}

TEST_CASE("a mask of bool is made, opened and used") {
  const GuardedImage pixels = row_of(f32, {9, 0, 0, 7, 8, 9, 0, not_a_number});
  const Kokkos::View<bool**> mask("mask", 1, 8);
  const Kokkos::View<bool**> opened("opened", 1, 8);
  kopix::threshold(Exec(), pixels.view(), mask, {.above = 5});
  kopix::opening(Exec(), mask, opened, {.vertical = 1, .border = Border::constant});
  const GuardedImage result(f32, {1, 1, 8});
  kopix::convert(Exec(), opened, result.view());
  CHECK(result.values() == Values{0, 0, 0, 1, 1, 1, 0, 0});
  kopix::repair(Exec(), pixels.view().roi(0, 0, 1, 7), kopix::image(opened).roi(0, 0, 1, 7),
                result.view().roi(0, 0, 1, 7), {.radius = 2});
  CHECK(result.values() == Values{9, 0, 0, 0, 0, 0, 0, 0});
  kopix::dilate(Exec(), mask, opened, {.border = Border::constant, .border_value = 200});
  kopix::convert(Exec(), opened, result.view());
  CHECK(result.values() == Values(8, 1));
}

TEST_CASE("bad windows are refused, and nothing is written") {
  const GuardedImage from(u8, {1, 4, 6});
  const GuardedImage to(u8, {1, 4, 6});
  const auto erode = [&](const auto& how) { kopix::erode(Exec(), from.view(), to.view(), how); };
  CHECK_REFUSED(erode(MorphologyOptions{.size = 0}), "a side of the box is 0");
  CHECK_REFUSED(erode(MorphologyOptions{.depth = 1 << 20}), "between 1 and 65537");
  CHECK_REFUSED(erode(MorphologyOptions{.size = 130}), "takes a kopix::MorphologyPlan");
  CHECK_REFUSED(erode(MorphologyOptions{.footprint = {{0, 0}}}), "the footprint is empty, or all 0");
  CHECK_REFUSED(erode(MorphologyOptions{.footprint = {Shape{1, 21, 21}, Values(441, 1.0)}}), "at most 400");
  CHECK_REFUSED(erode(kopix::MorphologyPlan(Exec(), {1, 4, 6}, u16, {})), "the plan is for u16");
  CHECK_REFUSED(erode(kopix::MorphologyPlan(Exec(), {1, 4, 5}, u8, {})), "the plan needs 1x4x5x1");
  CHECK_REFUSED(kopix::opening(Exec(), to.view(), to.view()), "cannot run in place");
  to.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
