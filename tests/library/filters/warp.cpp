#include <cmath>

#include "window_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using kopix::AffineMap;
using kopix::WarpOptions;

/// Sixteenths, so that positions are exact and the nearest pixel is beyond doubt. Some maps are singular.
AffineMap random_map(Random& random) {
  const auto sixteenths = [&](int most) { return random.integer(-16 * most, 16 * most) / 16.0; };
  if (random.integer(0, 7) == 0) return {{{1, 0}, {0, 0}}, {3, -2}};
  if (random.integer(0, 1) == 0)
    return {{{1, sixteenths(1) / 4}, {sixteenths(1) / 4, 1}}, {sixteenths(3), sixteenths(3)}};
  return {{{sixteenths(2), sixteenths(2)}, {sixteenths(2), sixteenths(2)}}, {sixteenths(60), sixteenths(60)}};
}

WarpOptions random_warp_options(Random& random) {
  const std::int64_t order = random.one_of(std::array{0, 1, 1, 3});
  return {order, random.one_of(all_borders), random.one_of(Values{0, -7.5, order == 3 ? 100 : not_a_number})};
}

/// A source, and a destination of other rows and columns.
struct WarpCase {
  WarpCase(Random& random, int round)
      : options(random_warp_options(random)),
        from(random.type()),
        to(round % 2 == 0 ? from : random.type()),
        shape(random.shape(3, 50, 60, 3)),
        // A spline spreads NaN further than the reference's last term, or less far.
        source(from, shape, random.spotty(from, shape, options.order != 3 && round % 3 == 0),
               random.placement()),
        destination(to,
                    {shape.frames, random.integer(1, options.order == 3 ? 12 : 70),
                     random.integer(1, options.order == 3 ? 12 : 70), shape.channels},
                    random.placement()) {}

  friend std::ostream& operator<<(std::ostream& out, const WarpCase& drawn) {
    return out << "from " << drawn.source << ", order " << drawn.options.order << ", border "
               << static_cast<int>(drawn.options.border) << " of " << drawn.options.border_value;
  }

  WarpOptions options;
  ElementType from;
  ElementType to;
  Shape shape;
  GuardedImage source;
  GuardedImage destination;
};

}  // namespace

TEST_SUITE_BEGIN("warp");

PROPERTY("affine maps of each order, for all frames or for each", 231, 300) {
  const WarpCase drawn(random, round);
  const Kokkos::View<AffineMap*> maps("maps", drawn.shape.frames);
  const auto on_host = Kokkos::create_mirror_view(maps);
  const bool is_common = round % 4 < 2;
  for (std::size_t frame = 0; frame < maps.size(); ++frame)
    on_host(frame) = is_common && frame > 0 ? on_host(0) : random_map(random);
  Kokkos::deep_copy(maps, on_host);
  INFO(drawn);
  const kopix::WarpPlan plan(Exec(), drawn.shape, working_type(drawn.from, drawn.to), drawn.options);
  is_common ? kopix::warp(Exec(), drawn.source.view(), on_host(0), drawn.destination.view(), drawn.options)
            : kopix::warp(Exec(), drawn.source.view(), maps, drawn.destination.view(), plan);
  drawn.destination.check([&](const Position& at) {
    return reference::warp(drawn.source.original(), drawn.to, on_host(at.frame), drawn.options, at);
  });
}

PROPERTY("maps of positions, some of which are NaN, infinite or far away", 232, 200) {
  const WarpCase drawn(random, round);
  const Shape to = drawn.destination.view().shape();
  const Shape map_shape{round % 4 < 2 ? 1 : to.frames, to.rows, to.cols, 2};
  Values positions(map_shape.elements());
  for (double& position : positions) {
    position = random.integer(0, 40) == 0
                   ? random.one_of(Values{not_a_number, infinity, -1e30, 0x1p28, -0x1p31, -1000.5})
                   : random.integer(-160, 1100) / 16.0;
  }
  const GuardedImage map(random.one_of(std::array{f32, f64}), map_shape, positions, random.placement());
  INFO(drawn, ", map ", map);
  kopix::remap(Exec(), drawn.source.view(), map.view(), drawn.destination.view(), drawn.options);
  drawn.destination.check([&](const Position& at) {
    const auto position = [&](int axis) {
      return reference::get(map.original(), {at.frame, at.row, at.col, axis});
    };
    return reference::sample(drawn.source.original(), drawn.to, drawn.options, position(0), position(1), at);
  });
}

TEST_CASE("splines of many small frames, with a flat border") {
  Random random(233);
  const AffineMap map{{{1, 0.25}, {-0.25, 1}}, {-1.5, 0.75}};
  for (const Shape& shape : {Shape{90, 30, 3}, Shape{90, 2, 4}, Shape{6, 4, 700}}) {
    for (const Layout layout : {Layout::dense, Layout::column_major}) {
      const WarpOptions options{3, layout == Layout::dense ? Border::nearest : Border::constant, 40};
      const GuardedImage source(f32, shape, {layout}, random);
      const GuardedImage result(f32, {shape.frames, 2, 2});
      kopix::warp(Exec(), source.view(), map, result.view(), options);
      result.check(
          [&](const Position& at) { return reference::warp(source.original(), f32, map, options, at); });
    }
  }
}

TEST_CASE("positions far along a long row keep their fractions") {
  const std::int64_t cols = 3'000'000;
  const kopix::Image<float> ramp("ramp", {1, 1, cols});
  kopix::fill(Exec(), ramp, 0);
  kopix::fill(Exec(), ramp.roi(0, cols - 1, 1, 1), 1000);
  const GuardedImage result(f32, {1, 1, 1});
  kopix::warp(Exec(), ramp, AffineMap{.offset = {0, cols - 1.877}}, result.view());
  CHECK(result.values()[0] == doctest::Approx(123));
}

TEST_CASE("a turn is anticlockwise, and leaves NaN where the source is not") {
  const GuardedImage source(u8, {1, 3, 3}, Values{0, 0, 0, 0, 0, 9, 0, 0, 0});
  const GuardedImage result(f32, {1, 3, 3});
  kopix::rotate(Exec(), source.view(), result.view(), {.degrees = 45, .order = 0, .keep_size = true});
  CHECK(result.values() == Values{0, 0, 9, 0, 0, 0, 0, 0, 0});
  kopix::rotate(Exec(), source.view(), result.view(), {.degrees = -270});
  CHECK(result.values() == Values{0, 9, 0, 0, 0, 0, 0, 0, 0});
  CHECK(kopix::rotated_shape({2, 100, 200, 3}, 30) == Shape{2, 187, 223, 3});
  for (const std::int64_t order : {0, 1, 3}) {
    const GuardedImage flat(f32, {1, 20, 20}, Values(400, 5));
    const GuardedImage turned(f32, kopix::rotated_shape({1, 20, 20}, 45));
    kopix::rotate(Exec(), flat.view(), turned.view(), {.degrees = 45, .order = order});
    const Values values = turned.values();
    CHECK(std::isnan(values[0]));
    CHECK(std::ranges::count_if(values, [](double value) { return std::abs(value - 5) < 1e-5; }) > 330);
    CHECK(std::ranges::none_of(values, [](double value) { return std::abs(value - 5) >= 1e-5; }));
  }
}

TEST_CASE("bad maps are refused, and nothing is written") {
  const GuardedImage from(f32, {2, 4, 6});
  const GuardedImage to(f32, {2, 4, 6});
  const auto source = from.view();
  const auto destination = to.view();
  CHECK_REFUSED(kopix::warp(Exec(), source, AffineMap{.offset = {0, not_a_number}}, destination),
                "a number of the affine map is nan");
  CHECK_REFUSED(kopix::warp(Exec(), source, AffineMap{}, destination, {.order = 2}), "must be 0, 1 or 3");
  CHECK_REFUSED(kopix::warp(Exec(), source, Kokkos::View<AffineMap*>("maps", 3), destination),
                "there are 3 affine maps");
  CHECK_REFUSED(kopix::warp(Exec(), source.roi(0, 0, 0, 6), AffineMap{}, destination), "source is empty");
  CHECK_REFUSED(kopix::warp(Exec(), destination, AffineMap{}, destination), "cannot run in place");
  CHECK_REFUSED(kopix::remap(Exec(), source, source, destination), "the map is 2x4x6x1, but must be 2x4x6x2");
  CHECK_REFUSED(kopix::remap(Exec(), source, GuardedImage(u8, {1, 4, 6, 2}).view(), destination),
                "must hold f32 or f64");
  CHECK_REFUSED(kopix::rotate(Exec(), source, destination, {.degrees = infinity}), "the angle is inf");
  CHECK_REFUSED(kopix::rotate(Exec(), source, destination, {.degrees = 30}), "destination must be 2x6x7x1");
  to.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
