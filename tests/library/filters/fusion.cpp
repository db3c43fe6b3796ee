#include <cmath>

#include <kopix/detail/special_values.hpp>
#include <kopix/fusion.hpp>

#include "property.hpp"

namespace testing {

struct Masked {
  KOKKOS_FUNCTION std::uint16_t operator()(std::uint16_t value, std::uint8_t mask) const {
    return mask > 127 ? value : 0;
  }
};

/// Counts the calls on anything but the one value that the test's images hold.
struct Watchful {
  float expected;
  int* strangers;

  KOKKOS_FUNCTION float operator()(float value) const {
    if (value != expected) Kokkos::atomic_inc(strangers);
    return 2 * value;
  }
};

struct Magnitude {
  KOKKOS_FUNCTION float operator()(float value) const { return value < 0 ? -value : value; }
};

namespace {

using enum kopix::ElementType;
using kopix::Border;
using kopix::PipelineOptions;

constexpr std::array borders{Border::reflect, Border::mirror, Border::nearest, Border::wrap,
                             Border::constant};

/// Mostly like layouts, which take the packed paths.
Placement placement_like(Layout layout, Random& random) {
  return random.integer(0, 7) == 0 ? random.placement()
                                   : Placement{layout, random.one_of(std::array{0, 0, 3})};
}

Shape random_shape(Random& random) {
  return {random.integer(1, 2), random.integer(1, 40), random.one_of(std::array{1, 7, 64, 150}),
          random.one_of(std::array{1, 1, 3})};
}

PipelineOptions random_options(Random& random) {
  const kopix::FilterOptions gaussian = as_filter(kopix::GaussianOptions{.sigma = random.real(0, 1)});
  const kopix::FilterOptions box = as_filter(kopix::BoxOptions{.size = random.integer(1, 4)});
  PipelineOptions options{
      .fill = random.real(-2, 2),
      .filter = random.one_of(std::vector<kopix::FilterOptions>{gaussian, box, {}}),
      .scale = random.one_of(Values{1, 1, 255, -0.3}),
      .offset = random.one_of(Values{0, 0, 17.5}),
      .rounding = random.integer(0, 3) == 0 ? kopix::Rounding::truncate : kopix::Rounding::nearest};
  options.filter.border = random.one_of(borders);
  options.filter.border_value = 3;
  return options;
}

}  // namespace

TEST_SUITE_BEGIN("fusion");

PROPERTY("a pipeline agrees with its steps, for any types and layouts", 60, 240) {
  const Shape shape = random_shape(random);
  const Shape frame{1, shape.rows, shape.cols, shape.channels};
  const Layout layout = random.one_of(all_layouts);
  const auto type = [&] {
    return round % 2 == 0 ? random.one_of(std::array{u8, u16, i16, f32}) : random.type();
  };
  const auto master_type = [&] { return round % 4 == 0 ? f32 : type(); };
  const GuardedImage raw(type(), shape, placement_like(layout, random), random);
  const GuardedImage dark(master_type(), frame, placement_like(layout, random), random);
  const GuardedImage flat(master_type(), round % 5 == 0 ? shape : frame, placement_like(layout, random),
                          random);
  const GuardedImage result(type(), shape, placement_like(layout, random));
  const PipelineOptions options = random_options(random);
  std::vector sources{raw.original(), dark.original(), flat.original()};
  sources.resize(static_cast<std::size_t>(1 + round % 3));
  INFO("round ", round, ", from ", raw);
  if (sources.size() == 1) kopix::pipeline(Exec(), raw.view(), result.view(), options);
  if (sources.size() == 2) kopix::pipeline(Exec(), raw.view(), dark.view(), result.view(), options);
  if (sources.size() == 3)
    kopix::pipeline(Exec(), raw.view(), dark.view(), flat.view(), result.view(), options);
  result.check(
      [&](const Position& at) { return reference::pipeline(sources, result.view().type(), options, at); });
}

TEST_CASE("a pipeline gives the very bits of three calls") {
  Random random(61);
  const Shape shape{2, 300, 700};
  const GuardedImage raw(u16, shape, {Layout::aligned_pitch}, random);
  const GuardedImage dark(f32, {1, 300, 700}, {Layout::aligned_pitch}, random);
  const GuardedImage flat(f32, {1, 300, 700}, {Layout::aligned_pitch}, random);
  const GuardedImage fused(f32, shape, {Layout::aligned_pitch});
  const GuardedImage corrected(f32, shape, {Layout::aligned_pitch});
  const GuardedImage apart(f32, shape, {Layout::aligned_pitch});
  const kopix::GaussianOptions blur{.sigma = 2};
  kopix::pipeline(Exec(), raw.view(), dark.view(), flat.view(), fused.view(),
                  {.filter = as_filter(blur), .scale = 255, .offset = 0.25});
  kopix::correct(Exec(), raw.view(), dark.view(), flat.view(), corrected.view());
  kopix::gaussian(Exec(), corrected.view(), apart.view(), blur);
  kopix::convert(Exec(), apart.view(), apart.view(), {.scale = 255, .offset = 0.25});
  const bool same = fused.values() == apart.values();
  CHECK(same);
}

TEST_CASE("a pipeline and a correction round their division correctly at every magnitude") {
  Random random(66);
  const Shape shape{1, 1200, 256};
  for (const ElementType type : {f32, f64}) {
    const double below_two = 2 - (type == f32 ? 0x1p-23 : 0x1p-52);
    // Neighbours share a magnitude, since they share the choice of how to divide.
    const auto draw = [&](int rows_per_magnitude) {
      Values values;
      for (int row = 0; row < shape.rows; ++row) {
        const int step = row / rows_per_magnitude % 15;
        const int exponent = type == f32 ? step * 19 - 141 : step * 148 - 1055;
        for (int col = 0; col < shape.cols; ++col) {
          const double value = std::ldexp(
              random.one_of(std::array{1.0, below_two, random.real(1, 2), random.real(1, 2)}), exponent);
          values.push_back(type == f32 ? static_cast<float>(value) : value);
        }
      }
      return values;
    };
    const GuardedImage raw(type, shape, draw(4));
    const GuardedImage flat(type, shape, draw(60));
    const GuardedImage dark(type, shape, Values(static_cast<std::size_t>(shape.elements())));
    const GuardedImage fused(type, shape);
    const GuardedImage corrected(type, shape);
    kopix::pipeline(Exec(), raw.view(), dark.view(), flat.view(), fused.view(), {});
    kopix::correct(Exec(), raw.view(), dark.view(), flat.view(), corrected.view());
    for (const GuardedImage* result : {&fused, &corrected}) {
      result->check([&](const Position& at) {
        return reference::correct(raw.original(), dark.original(), flat.original(), type, 0, at);
      });
    }
  }
}

TEST_CASE("one extreme operand among ordinary ones is divided correctly") {
  Random random(67);
  const Shape shape{1, 200, 256};
  const auto draw = [&] {
    constexpr std::array extremes{
        0.0, -0.0, -1.0, 0x1.4p-140, 0x1.4p-120, 0x1.4p127, HUGE_VAL, -HUGE_VAL, kopix::detail::not_a_number};
    Values values(static_cast<std::size_t>(shape.elements()));
    for (double& value : values)
      value =
          random.integer(0, 40) == 0 ? random.one_of(extremes) : static_cast<float>(random.real(0.01, 100));
    return values;
  };
  const GuardedImage raw(f32, shape, draw());
  const GuardedImage flat(f32, shape, draw());
  const GuardedImage dark(f32, shape, Values(static_cast<std::size_t>(shape.elements())));
  const GuardedImage fused(f32, shape);
  kopix::pipeline(Exec(), raw.view(), dark.view(), flat.view(), fused.view(), {});
  fused.check([&](const Position& at) {
    return reference::correct(raw.original(), dark.original(), flat.original(), f32, 0, at);
  });
  // That check takes -0 for 0.
  const Values tops = raw.values();
  const Values bottoms = flat.values();
  const Values quotients = fused.values();
  int wrong_signs = 0;
  for (std::size_t k = 0; k < tops.size(); ++k)
    wrong_signs +=
        tops[k] == 0 && bottoms[k] > 0 && std::signbit(quotients[k]) != std::signbit(tops[k]) ? 1 : 0;
  CHECK(wrong_signs == 0);
}

TEST_CASE("32-bit counts are divided correctly by any dark and flat in f32") {
  using Limits = std::numeric_limits<float>;
  Random random(69);
  const Shape shape{1, 300, 256};
  // Most neighbourhoods hold no special value, since one sends its neighbours the slow way too.
  const auto master = [&](double low, double high) {
    Values values(static_cast<std::size_t>(shape.elements()));
    for (double& value : values) {
      const float special = random.one_of(std::array{0.0F, -0.0F, -1.0F, Limits::denorm_min(), Limits::max(),
                                                     Limits::infinity(), Limits::quiet_NaN()});
      value = random.integer(0, 99) == 0 ? special : static_cast<float>(random.real(low, high));
    }
    return values;
  };
  const GuardedImage dark(f32, shape, master(0, 100));
  const GuardedImage flat(f32, shape, master(100, 1e6));
  for (const ElementType type : {u32, i32}) {
    const GuardedImage raw(type, shape, {}, random);
    const GuardedImage fused(f64, shape);
    const GuardedImage corrected(f32, shape);
    kopix::pipeline(Exec(), raw.view(), dark.view(), flat.view(), fused.view(), {.fill = 7});
    kopix::correct(Exec(), raw.view(), dark.view(), flat.view(), corrected.view(), {.fill = 7});
    for (const GuardedImage* result : {&fused, &corrected}) {
      result->check([&](const Position& at) {
        return reference::correct(raw.original(), dark.original(), flat.original(), result->view().type(), 7,
                                  at);
      });
    }
  }
}

TEST_CASE("a pipeline at an origin reads the ghost cells of every source") {
  Random random(62);
  const Shape shape{1, 30, 90};
  const GuardedImage raw(u16, shape, {}, random);
  const GuardedImage dark(u8, shape, {Layout::odd_pitch, 1}, random);
  const GuardedImage result(f32, {1, 20, 70});
  const PipelineOptions options{.filter = as_filter(kopix::GaussianOptions{.origin = kopix::Origin{2, 17}})};
  kopix::pipeline(Exec(), raw.view(), dark.view(), result.view(), options);
  result.check([&](const Position& at) {
    return reference::pipeline({raw.original(), dark.original()}, f32, options, at);
  });
}

TEST_CASE("a pipeline on a stack of short frames") {
  Random random(67);
  const GuardedImage raw(u16, {300, 15, 17}, {}, random);
  for (const ElementType type : {f32, u8, f64}) {
    const GuardedImage dark(type, {1, 15, 17}, {Layout::odd_pitch, 1}, random);
    const GuardedImage result(f32, raw.view().shape());
    const PipelineOptions options{
        .filter = as_filter(kopix::GaussianOptions{.border = random.one_of(borders)}), .scale = 3};
    kopix::pipeline(Exec(), raw.view(), dark.view(), result.view(), options);
    result.check([&](const Position& at) {
      return reference::pipeline({raw.original(), dark.original()}, f32, options, at);
    });
  }
}

PROPERTY("a pipeline on a stack whose frames are the fastest axis", 68, 30) {
  const Shape frame{1, random.integer(1, 40), random.integer(1, 50)};
  const Shape shape{random.integer(2, 30), frame.rows, frame.cols};
  const GuardedImage raw(random.type(), shape, {Layout::column_major}, random);
  const GuardedImage dark(round % 2 == 0 ? f32 : random.type(), frame, random.placement(), random);
  const GuardedImage flat(f32, frame, random.placement(), random);
  const GuardedImage result(f32, shape, {round % 3 == 0 ? Layout::dense : Layout::column_major});
  const PipelineOptions options = random_options(random);
  kopix::pipeline(Exec(), raw.view(), dark.view(), flat.view(), result.view(), options);
  result.check([&](const Position& at) {
    return reference::pipeline({raw.original(), dark.original(), flat.original()}, f32, options, at);
  });
}

PROPERTY("whole taps stay exact on what a load functor returns", 63, 40) {
  const Shape shape = random_shape(random);
  const Layout layout = random.one_of(all_layouts);
  const GuardedImage image(u16, shape, placement_like(layout, random), random);
  const GuardedImage mask(u8, {1, shape.rows, shape.cols}, placement_like(layout, random), random);
  Values kept;
  reference::for_each_position(shape, [&](const Position& at) {
    kept.push_back(reference::get(mask.original(), at) > 127 ? reference::get(image.original(), at) : 0);
  });
  const GuardedImage masked(u16, shape, kept);
  const GuardedImage result(u16, shape, placement_like(layout, random));
  // Sums of the larger window pass 2^24.
  const kopix::BoxOptions box{
      .size = round % 4 == 0 ? 24 : 4, .border = random.one_of(borders), .border_value = 9};
  kopix::box(Exec(),
             kopix::on_load(Masked{}, image.view().as<std::uint16_t>(), mask.view().as<std::uint8_t>()),
             result.view().as<std::uint16_t>(), box);
  result.check([&, options = as_filter(box)](const Position& at) {
    return reference::filter(masked.original(), u16, options, at);
  });
}

TEST_CASE("a store functor gets results before they are rounded or saturated") {
  const GuardedImage source = row_of(u8, {10, 200, 0, 255, 255, 252});
  const GuardedImage edges = row_of(u8, Values(6));
  kopix::filter(Exec(), source.view().as<std::uint8_t>(),
                kopix::on_store(Magnitude{}, edges.view().as<std::uint8_t>()),
                {.horizontal = {-1, 1}, .divisor = 2});
  CHECK(edges.values() == Values{0, 95, 100, 128, 0, 2});
}

TEST_CASE("functors see real pixels only") {
  Random random(64);
  const Kokkos::View<int> strangers("strangers");
  for (int round = 0; round < 60; ++round) {
    const Shape shape = random_shape(random);
    const Layout layout = random.one_of(all_layouts);
    const GuardedImage source(f32, shape, Values(shape.elements(), 3), {layout, random.integer(0, 17)});
    const GuardedImage result(f32, shape, placement_like(layout, random));
    kopix::filter(
        Exec(), kopix::on_load(Watchful{3, strangers.data()}, source.view().as<float>()),
        kopix::on_store(Watchful{36, strangers.data()}, result.view().as<float>()),
        {.horizontal = {1, 1, 1}, .vertical = {1, 1}, .border = random.one_of(borders), .border_value = 6});
    result.check([](const Position&) { return reference::exactly(72); });
  }
  CHECK(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), strangers)() == 0);
}

TEST_CASE("bad fused calls are refused before anything is written") {
  const GuardedImage raw(f32, {1, 6, 8});
  const GuardedImage narrow(f32, {1, 6, 7});
  const GuardedImage result(f32, {1, 6, 8});
  const auto wide = as_filter(kopix::BoxOptions{.size = 66});
  CHECK_REFUSED(kopix::pipeline(Exec(), raw.view(), narrow.view(), result.view(), {}), "dark is 1x6x7x1");
  CHECK_REFUSED(kopix::pipeline(Exec(), raw.view(), raw.view(), result.view(), result.view(), {}), "flat");
  CHECK_REFUSED(kopix::pipeline(Exec(), raw.view(), result.view(), {.filter = wide}), "FilterPlan");
  CHECK_REFUSED(kopix::pipeline(Exec(), raw.view(), result.view(), {.scale = 1e300}), "scale");
  const auto typed = result.view().as<float>();
  CHECK_REFUSED(kopix::box(Exec(), kopix::on_load(Watchful{}, typed), kopix::on_store(Watchful{}, typed)),
                "cannot run in place");
  result.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
