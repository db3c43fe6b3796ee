#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "property.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using Frames = kopix::CalibrationFrames<Exec>;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

Values corrected(const Values& raw, const Frames& frames, const kopix::CorrectOptions& options = {}) {
  const GuardedImage result(f32, {1, 1, std::ssize(raw)});
  kopix::correct(Exec(), row_of(u16, raw).view(), result.view(), kopix::CalibrationPlan(Exec(), frames),
                 options);
  return result.values();
}

/// Whole numbers that every type holds.
Values counts(Random& random, const Shape& shape, int low, int high) {
  Values values(shape.elements());
  for (double& value : values) value = random.integer(low, high);
  return values;
}

}  // namespace

TEST_SUITE_BEGIN("calibration");

PROPERTY("any choice of calibration frames, in any layout and type", 81, 120) {
  const Shape shape = random.shape(3, 9, 70, 3);
  const Shape frame{1, shape.rows, shape.cols, shape.channels};
  const bool has_bias = round % 2 == 1;
  const bool has_dark = round / 2 % 2 == 1;
  const int flat_kind = has_bias || has_dark ? random.integer(0, 2) : random.integer(1, 2);
  const Values bias = counts(random, frame, 5, 10);
  const Values dark = counts(random, frame, 10, 30);
  const Values flat = counts(random, frame, 100, 250);
  const Values raw = counts(random, shape, 0, 250);
  const GuardedImage biases(random.type(), frame, bias, random.placement());
  const GuardedImage darks(random.type(), frame, dark, random.placement());
  const GuardedImage flats(random.type(), frame, flat, random.placement());
  const GuardedImage source(random.type(), shape, raw, random.placement());
  const auto given_if = [](bool given, const GuardedImage& image) {
    return given ? std::optional(image.view()) : std::nullopt;
  };
  const double scale = has_dark ? random.real(0, 2) : 1;
  const double flat_scale = has_dark ? random.real(0, 2) : 1;
  const kopix::CalibrationPlan plan(Exec(), {.bias = given_if(has_bias, biases),
                                             .dark = given_if(has_dark, darks),
                                             .dark_scale = scale,
                                             .flat = given_if(flat_kind == 1, flats),
                                             .flat_dark_scale = flat_scale,
                                             .master_flat = given_if(flat_kind == 2, flats)});
  const GuardedImage result(f32, shape, random.placement());
  if (round % 3 == 0) {
    kopix::pipeline(Exec(), source.view(), result.view(), plan, {});
  } else {
    kopix::correct(Exec(), source.view(), result.view(), plan);
  }
  const double flat_mean = std::reduce(flat.begin(), flat.end()) / static_cast<double>(flat.size());
  const Values found = result.values();
  double worst = 0;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const std::size_t pixel = index % flat.size();
    const double zero = has_bias ? bias[pixel] : 0;
    const double current = has_dark ? dark[pixel] - zero : 0;
    const double gain = flat_kind == 0   ? 1
                        : flat_kind == 1 ? flat[pixel] - zero - flat_scale * current
                                         : flat[pixel] / flat_mean;
    const double error = std::abs(found[index] - (raw[index] - zero - scale * current) / gain) * gain;
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  CHECK(worst < 1e-4);
}

TEST_CASE("a plan of a dark and a flat gives the bits of the plain call") {
  Random random(82);
  const Shape shape{1, 5, 67};
  const GuardedImage raw(u16, shape, {}, random);
  const GuardedImage dark(f32, shape, {}, random);
  Values light = dark.values();
  for (double& value : light) value = static_cast<float>(value + random.real(-100, 1000));
  const GuardedImage flat(f32, shape, light);
  const GuardedImage plain(f32, shape);
  const GuardedImage planned(f32, shape);
  kopix::correct(Exec(), raw.view(), dark.view(), flat.view(), plain.view(), {.fill = 7});
  kopix::correct(Exec(), raw.view(), planned.view(),
                 kopix::CalibrationPlan(Exec(), {.dark = dark.view(), .flat = flat.view()}), {.fill = 7});
  CHECK(planned.values() == plain.values());
}

TEST_CASE("a plan's size is known beforehand") {
  Random random(83);
  const Shape stack{3, 5, 67};
  const GuardedImage dark(u16, stack, {}, random);
  const GuardedImage flat(f32, {1, 5, 67}, Values(5 * 67, 70000));
  CHECK(kopix::CalibrationPlan(Exec(), {.dark = dark.view()}).workspace_bytes() ==
        kopix::CalibrationPlan<>::workspace_bytes(stack, f32, false));
  CHECK(kopix::CalibrationPlan(Exec(), {.dark = dark.view(), .flat = flat.view()}).workspace_bytes() ==
        kopix::CalibrationPlan<>::workspace_bytes(stack, f32, true));
}

TEST_CASE("stacks are averaged without their NaN, and a master flat's mean is of its finite values") {
  const GuardedImage darks(f32, {3, 1, 2}, Values{10, 1, nan, 2, 20, 6});
  CHECK(corrected({100, 100}, {.dark = darks.view()}) == Values{85, 97});
  const GuardedImage flat = row_of(f32, {2, 4, 0, HUGE_VAL});
  CHECK(corrected({8, 8, 8, 8}, {.master_flat = flat.view()}, {.fill = -1}) == Values{8, 4, -1, 0});
  CHECK(corrected({8, 8, 8, 8}, {.master_flat = flat.view(), .master_flat_mean = 4}) == Values{16, 8, 0, 0});
  CHECK(corrected({8, 8, 8, 8}, {.flat = flat.view()}) == Values{4, 2, 0, 0});
}

TEST_CASE("frames that give no calibration are refused") {
  const GuardedImage dark = row_of(u16, {100, 100, 100});
  const GuardedImage flat = row_of(f32, {1, 1, 200});
  const GuardedImage shorter = row_of(f32, {1, 1});
  const GuardedImage zeros = row_of(f32, {0, 0, 0});
  const Values raw{1, 2, 3};
  CHECK_THROWS_AS(corrected(raw, {.dark = dark.view(), .flat = flat.view()}), kopix::UnusableFlat);
  CHECK_REFUSED(corrected(raw, {.dark = dark.view(), .flat = flat.view()}), "under the dark at most pixels");
  CHECK_REFUSED(corrected(raw, {.dark = dark.view(), .flat = dark.view()}), "nowhere above the dark");
  CHECK_REFUSED(corrected(raw, {.master_flat = zeros.view()}), "mean is 0");
  CHECK_REFUSED(corrected(raw, {.flat = flat.view(), .master_flat = flat.view()}), "not both");
  CHECK_REFUSED(corrected(raw, {.dark = dark.view(), .flat = shorter.view()}), "the dark is 1x1x3x1");
  CHECK_REFUSED(corrected(raw, {.dark = dark.view(), .dark_scale = -1}), "dark scale is -1");
  CHECK_REFUSED(corrected(raw, {.bias = dark.view(), .dark_scale = 2}), "needs a dark");
  CHECK_REFUSED(corrected(raw, {}), "at least one");
}

TEST_SUITE_END();

}  // namespace testing
