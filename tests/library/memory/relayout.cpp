#include "property.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using View = kopix::ImageView<void>;

/// Sides that end before, on and after the edges of packs and tiles.
constexpr std::array sides{1, 2, 3, 15, 16, 17, 31, 33, 63, 64, 65, 67, 127, 128, 129, 143, 200, 257};

Shape turned(Shape shape) {
  std::swap(shape.rows, shape.cols);
  return shape;
}

Shape random_shape(Random& random) {
  Shape shape{random.one_of(std::array{1, 1, 2, 5}), random.one_of(sides), random.one_of(sides),
              random.one_of(std::array{1, 1, 1, 2, 3, 4, 7})};
  if (shape.elements() > 70'000) shape = {1, shape.rows, shape.cols, 1};
  return shape;
}

/// Checks that each pixel came from `origin_of` its position.
void check_moved(const GuardedImage& source, const GuardedImage& destination,
                 const std::function<Position(Position)>& origin_of) {
  INFO("from ", source);
  destination.check([&](const Position& at) {
    return reference::exactly(reference::get(source.original(), origin_of(at)));
  });
}

Position same(const Position& at) {
  return at;
}

Position swapped(const Position& at) {
  return {at.frame, at.col, at.row, at.channel};
}

Values two_by_three(const Shape& shape, const std::function<void(const View&, const View&)>& call) {
  const GuardedImage source(u8, {.rows = 2, .cols = 3}, {1, 2, 3, 4, 5, 6});
  const GuardedImage destination(u8, shape);
  call(source.view(), destination.view());
  return destination.values();
}

}  // namespace

TEST_SUITE_BEGIN("relayout");

TEST_CASE("turns and flips go the documented way") {
  const Shape tall{.rows = 3, .cols = 2};
  const auto rotated = [&](int degrees) {
    return two_by_three(degrees % 180 == 0 ? turned(tall) : tall, [&](const View& from, const View& to) {
      kopix::rotate(Exec(), from, to, {degrees});
    });
  };
  const auto flipped = [&](const kopix::FlipOptions& options) {
    return two_by_three(turned(tall),
                        [&](const View& from, const View& to) { kopix::flip(Exec(), from, to, options); });
  };
  CHECK(two_by_three(tall, [](const View& from, const View& to) { kopix::transpose(Exec(), from, to); }) ==
        Values{1, 4, 2, 5, 3, 6});
  CHECK(rotated(90) == Values{3, 6, 2, 5, 1, 4});
  CHECK(rotated(180) == Values{6, 5, 4, 3, 2, 1});
  CHECK(rotated(270) == Values{4, 1, 5, 2, 6, 3});
  CHECK(rotated(-90) == rotated(270));
  CHECK(rotated(360) == Values{1, 2, 3, 4, 5, 6});
  CHECK(flipped({.horizontal = true}) == Values{3, 2, 1, 6, 5, 4});
  CHECK(flipped({.vertical = true}) == Values{4, 5, 6, 1, 2, 3});
  CHECK(flipped({.horizontal = true, .vertical = true}) == rotated(180));
}

TEST_CASE("transpose takes every pair of offsets, with even and odd pitches") {
  Random random(30);
  const Shape shape{.rows = 150, .cols = 131};
  for (int from = 0; from < 16; ++from) {
    const auto layout = [&] { return random.one_of(std::array{Layout::aligned_pitch, Layout::odd_pitch}); };
    const GuardedImage source(from % 4 == 3 ? u16 : u8, shape, {layout(), from}, random);
    for (int to = 0; to < 16; ++to) {
      const GuardedImage destination(source.view().type(), turned(shape), {layout(), to});
      kopix::transpose(Exec(), source.view(), destination.view());
      check_moved(source, destination, swapped);
    }
  }
}

PROPERTY("turns and flips take any size, type and pair of layouts", 31, 900) {
  const Shape shape = random_shape(random);
  const GuardedImage source(random.type(), shape, random.placement(), random);
  const int kind = round % 6;
  const GuardedImage destination(source.view().type(), kind < 3 ? turned(shape) : shape, random.placement());
  if (kind == 0) kopix::transpose(Exec(), source.view(), destination.view());
  if (kind == 1) kopix::rotate(Exec(), source.view(), destination.view());
  if (kind == 2) kopix::rotate(Exec(), source.view(), destination.view(), {.degrees = 270});
  if (kind == 3) kopix::rotate(Exec(), source.view(), destination.view(), {.degrees = 180});
  if (kind == 4) kopix::flip(Exec(), source.view(), destination.view(), {.horizontal = true});
  if (kind == 5) kopix::copy(Exec(), source.view(), destination.view());
  check_moved(source, destination, [&](Position at) {
    if (kind < 3) at = swapped(at);
    if (kind == 2 || kind == 3) at.row = shape.rows - 1 - at.row;
    if (kind == 1 || kind == 3 || kind == 4) at.col = shape.cols - 1 - at.col;
    return at;
  });
}

TEST_CASE("planes interleave and come back, for any number of channels") {
  const GuardedImage planes(u8, {1, 1, 3, 3}, {1, 4, 7, 2, 5, 8, 3, 6, 9}, {Layout::planar});
  const GuardedImage row(u8, {.rows = 1, .cols = 9});
  kopix::copy(Exec(), planes.view(), View(row.view().data(), u8, {1, 1, 3, 3}, {9, 9, 3, 1}));
  CHECK(row.values() == Values{1, 4, 7, 2, 5, 8, 3, 6, 9});

  Random random(32);
  for (const int channels : {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 100, 128, 129, 300}) {
    for (const ElementType type : {u8, u16, f32, f64}) {
      const Shape shape{random.integer(1, 2), random.integer(1, 3), random.integer(5'000, 20'000) / channels,
                        channels};
      const Layout layout =
          random.one_of(std::array{Layout::dense, Layout::aligned_pitch, Layout::odd_pitch});
      const GuardedImage source(type, shape, {layout, random.integer(0, 1) * random.integer(0, 17)}, random);
      const GuardedImage planar(type, shape, {Layout::planar, random.integer(0, 17)});
      const GuardedImage back(type, shape, {layout, random.integer(0, 17)});
      kopix::copy(Exec(), source.view(), planar.view());
      kopix::copy(Exec(), planar.view(), back.view());
      check_moved(source, planar, same);
      check_moved(source, back, same);
    }
  }
}

PROPERTY("channels are reordered, repeated and dropped in any layout", 33, 500) {
  const int most = round % 10 == 0 ? 18 : 5;
  Shape shape{random.integer(1, 2), random.integer(1, 20), random.one_of(sides), random.integer(1, most)};
  if (round % 20 == 1) shape = {1, 2, 7000, 3};
  const GuardedImage source(random.type(),
                            {round % 7 == 0 ? 1 : shape.frames, shape.rows, shape.cols, shape.channels},
                            random.placement(), random);
  std::vector<std::int64_t> order(static_cast<std::size_t>(random.integer(1, most)));
  for (std::int64_t& channel : order) channel = random.integer(0, static_cast<int>(shape.channels) - 1);
  shape.channels = std::ssize(order);
  const GuardedImage destination(source.view().type(), shape, random.placement());
  kopix::reorder_channels(Exec(), source.view(), destination.view(), {order});
  check_moved(source, destination, [&](Position at) {
    at.channel = order[static_cast<std::size_t>(at.channel)];
    return at;
  });
}

PROPERTY("convert scales each channel between unlike layouts", 34, 400) {
  const Shape shape = random_shape(random);
  kopix::ConvertOptions options{.scale = 0.37, .offset = 5};
  Values numbers(static_cast<std::size_t>(shape.channels));
  for (double& number : numbers) number = random.real(-3, 3);
  if (round % 3 != 0) options.channel_scales = numbers;
  const GuardedImage source(random.type(), shape, random.placement(), random);
  const GuardedImage destination(random.type(), shape, random.placement());
  INFO("from ", source);
  kopix::convert(Exec(), source.view(), destination.view(), options);
  destination.check([&](const Position& at) {
    return reference::convert(source.original(), destination.view().type(), options, at);
  });
}

PROPERTY("several sources each keep their own layout, and one may be the destination", 35, 300) {
  const Shape shape = random_shape(random);
  const GuardedImage raw(random.type(), shape, random.placement(), random);
  const GuardedImage dark(random.type(), {1, shape.rows, shape.cols, round % 2 == 0 ? 1 : shape.channels},
                          random.placement(), random);
  const GuardedImage flat(random.type(), shape, random.placement(), random);
  INFO(dark, ", ", flat);
  kopix::correct(Exec(), raw.view(), dark.view(), flat.view(), raw.view());
  raw.check([&](const Position& at) {
    return reference::correct(raw.original(), dark.original(), flat.original(), raw.view().type(), 0, at);
  });
}

TEST_CASE("a source may repeat along rows, along columns or everywhere") {
  Random random(36);
  const Shape shape{2, 70, 150, 3};
  for (const Shape& small : {Shape{1, 70, 1, 1}, Shape{1, 1, 150, 1}, Shape{1, 1, 1, 3}, Shape{1, 1, 1, 1}}) {
    for (const Layout layout : all_layouts) {
      const GuardedImage source(random.type(), small, random.placement(), random);
      const GuardedImage destination(source.view().type(), shape, {layout, random.integer(0, 17)});
      kopix::copy(Exec(), source.view().broadcast_to(shape), destination.view());
      check_moved(source, destination, [&](const Position& at) {
        return Position{0, at.row % small.rows, at.col % small.cols, at.channel};
      });
    }
  }
}

TEST_CASE("bad turns are refused before anything is written") {
  Random random(37);
  const GuardedImage square(u8, {1, 3, 3, 3}, {}, random);
  const GuardedImage wide(u8, {1, 3, 6, 3}, {}, random);
  const GuardedImage real(f32, {1, 3, 3, 3});
  const View left = wide.view().roi(0, 0, 3, 3);
  CHECK_REFUSED(kopix::transpose(Exec(), square.view(), square.view()), "cannot run in place");
  CHECK_REFUSED(kopix::flip(Exec(), left, wide.view().roi(0, 2, 3, 3), {.vertical = true}),
                "overlaps source");
  CHECK_REFUSED(kopix::copy(Exec(), square.view().transposed(), square.view()), "overlaps source");
  CHECK_REFUSED(kopix::transpose(Exec(), wide.view(), square.view()), "the rearranged source is 1x6x3x3");
  CHECK_REFUSED(kopix::transpose(Exec(), real.view(), square.view()), "holds f32");
  CHECK_REFUSED(kopix::rotate(Exec(), left, square.view(), {.degrees = 45}), "destination must be 1x4x4x3");
  CHECK_REFUSED(kopix::reorder_channels(Exec(), square.view(), square.view(), {{2, 1, 0}}), "in place");
  CHECK_REFUSED(kopix::reorder_channels(Exec(), left, square.view(), {{2, 1}}), "order has 2 values");
  CHECK_REFUSED(kopix::reorder_channels(Exec(), left, square.view(), {{0, 1, 3}}), "names channel 3");
  CHECK_REFUSED(kopix::reorder_channels(Exec(), left, square.view(), {{0, -1, 2}}), "names channel -1");
  CHECK_REFUSED(kopix::reorder_channels(Exec(), wide.view(), square.view(), {{0, 1, 2}}),
                "source is 1x3x6x3");
  square.check_untouched();
  wide.check_untouched();

  kopix::transpose(Exec(), left, wide.view().roi(0, 3, 3, 3));
  check_moved(wide, wide, [](const Position& at) {
    return at.col < 3 ? at : Position{0, at.col - 3, at.row, at.channel};
  });
}

TEST_SUITE_END();

}  // namespace testing
