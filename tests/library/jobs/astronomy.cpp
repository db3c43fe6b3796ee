#include <cmath>
#include <numbers>
#include <numeric>

#include "reference_windows.hpp"
#include "window_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using kopix::Average;

double average_of(Values values, Average method) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (method == Average::median) return reference::percentile(values, 50);
  return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L) / std::ssize(values));
}

/// Stars on a sloping sky, as each motion would lay them on the first frame, with hot pixels that stay in
/// place.
Values turning_sky(Random& random, const Shape& shape, const std::vector<kopix::Motion>& motions) {
  std::vector<std::array<double, 3>> stars(90);
  for (auto& star : stars)
    star = {random.real(-0.6, 0.6) * static_cast<double>(shape.rows),
            random.real(-0.6, 0.6) * static_cast<double>(shape.cols), random.real(200, 2000)};
  Values values;
  reference::for_each_position(shape, [&](const Position& at) {
    const kopix::Motion& motion = motions[at.frame];
    const double angle = motion.degrees * std::numbers::pi / 180;
    const double down = static_cast<double>(2 * at.row + 1 - shape.rows) / 2;
    const double along = static_cast<double>(2 * at.col + 1 - shape.cols) / 2;
    const double row = std::cos(angle) * down - std::sin(angle) * along + motion.shift.row;
    const double col = std::sin(angle) * down + std::cos(angle) * along + motion.shift.col;
    double value = 3000 + 0.5 * down + random.real(-30, 30) +
                   ((at.row * 131 + at.col * at.col * 7) % 397 == 0 ? 9000 : 0);
    for (const auto& [star_row, star_col, height] : stars) {
      const double squared = (row - star_row) * (row - star_row) + (col - star_col) * (col - star_col);
      if (squared < 80) value += height * std::exp(-squared / 4);
    }
    values.push_back(value);
  });
  return values;
}

}  // namespace

TEST_SUITE_BEGIN("jobs");

PROPERTY("overscan subtracts the level of each row or column", 281, 60) {
  const Shape shape = random.shape(3, 20, 40, 2);
  const ElementType from = random.type();
  const GuardedImage source(from, shape, random.spotty(from, shape, round % 3 == 0), random.placement());
  const GuardedImage result(working_type(from), shape, random.placement());
  const bool by_cols = round % 2 == 0;
  const int last = static_cast<int>(by_cols ? shape.cols : shape.rows) - 1;
  const int first = random.integer(0, last);
  const kopix::OverscanOptions options{first, random.integer(first, last) - first + 1,
                                       by_cols ? kopix::OverscanAxis::cols : kopix::OverscanAxis::rows,
                                       random.one_of(std::array{Average::median, Average::mean})};
  INFO(source);
  kopix::overscan(Exec(), source.view(), result.view(), options);
  result.check([&](const Position& at) {
    Values strip;
    double largest = std::abs(reference::get(source.original(), at));
    for (std::int64_t index = first; index < first + options.count; ++index) {
      strip.push_back(reference::get(
          source.original(), {at.frame, by_cols ? at.row : index, by_cols ? index : at.col, at.channel}));
      largest = std::fmax(largest, std::abs(strip.back()));
    }
    const double value = reference::get(source.original(), at) - average_of(strip, options.method);
    const double margin = largest * (working_type(from) == f32 ? 3e-7 : 1e-14);
    return reference::Expected{value - margin, value + margin};
  });
}

TEST_CASE("normalise brings frames to the first one's level, and makes NaN of those without one") {
  const GuardedImage flats(f32, {3, 1, 4}, {1, 2, 6, not_a_number, 4, infinity, 8, 60, 0, -1, 0, 0});
  const GuardedImage result(f32, {3, 1, 4});
  const auto middle_frame = [&](const kopix::NormaliseOptions& options) {
    kopix::normalise(Exec(), flats.view(), result.view(), options);
    const Values all = result.values();
    CHECK(std::isnan(all.back()));
    return Values(all.begin() + 4, all.begin() + 8);
  };
  CHECK(middle_frame({Average::median}) == Values{1, infinity, 2, 15});
  CHECK(middle_frame({Average::mean}) == Values{0.5, infinity, 1, 7.5});
  CHECK(middle_frame({Average::median, 16}) == Values{8, infinity, 16, 120});
}

TEST_CASE("stretch spreads a range over a type, straight or by asinh") {
  const GuardedImage source = row_of(f32, {1e6, 1e6 + 1, 1e6 + 10, 2e6});
  const GuardedImage bytes(u8, {1, 1, 4});
  kopix::stretch(Exec(), source.view(), bytes.view(), {1e6, 1e6 + 10});
  CHECK(bytes.values() == Values{0, 26, 255, 255});
  kopix::stretch(Exec(), source.view(), bytes.view(), {1e6, 1e6 + 10, kopix::Curve::asinh});
  CHECK(bytes.values() == Values{0, 75, 255, 255});
  CHECK_REFUSED(kopix::stretch(Exec(), source.view(), bytes.view(), {1, 1}), "must be finite, and differ");
}

TEST_CASE("find_rotations lays turned frames on the reference, to 0.2 pixel at the corners") {
  Random random(282);
  const std::vector<kopix::Motion> motions{
      {}, {{3.3, -7.1}, 2.5}, {{-9, 4.4}, -179.2}, {{0.4, 0.2}, 0.1}, {{5, 5}, -67}, {{1, -2}, -89.6}, {}};
  const Shape shape{std::ssize(motions), 170, 201};
  const GuardedImage stack(u16, shape, turning_sky(random, shape, motions), {Layout::column_major});
  kopix::copy(Exec(), GuardedImage(u16, {1, 170, 201}, turning_sky(random, {1, 170, 201}, motions)).view(),
              stack.view().frame(6));
  const kopix::RotationPlan plan(Exec(), stack.view().frame(0));
  const Kokkos::View<kopix::AffineMap*> maps("maps", shape.frames);
  const Kokkos::View<double*> qualities("qualities", shape.frames);
  kopix::find_rotations(Exec(), stack.view(), maps, qualities, plan);
  const std::vector<kopix::AffineMap> found = kopix::values_on_host(Exec(), maps);
  for (std::size_t frame = 0; frame < 6; ++frame) {
    const kopix::Motion motion = motion_of(found[frame], shape);
    const kopix::Motion& truth = motions[frame];
    INFO(frame, ": ", motion.shift.row, ", ", motion.shift.col, ", ", motion.degrees);
    const double at_corner =
        std::abs(motion.degrees - truth.degrees) * std::numbers::pi / 180 * std::hypot(85, 100);
    CHECK(at_corner + std::hypot(motion.shift.row - truth.shift.row, motion.shift.col - truth.shift.col) <=
          (frame == 0 ? 0 : 0.2));
  }
  // That is another sky.
  CHECK(std::isnan(found[6].offset[0]));
  CHECK_REFUSED(kopix::RotationPlan(Exec(), stack.view().frame(0).roi(0, 0, 31, 90)), "too small");
  CHECK_REFUSED(kopix::find_rotations(Exec(), stack.view().frame(0), maps, qualities, plan), "room for 7");
}

TEST_CASE("a star that falls in a gap is no evidence of a match") {
  Random random(283);
  const Shape shape{1, 170, 300};
  // Both skies have one brilliant star, which gives a good peak, and the second lacks most of its columns.
  const auto sky = [&](std::int64_t cols) {
    Values values = turning_sky(random, shape, {{}});
    reference::for_each_position(shape, [&](const Position& at) {
      double& value = values[at.row * shape.cols + at.col];
      const auto squared = static_cast<double>((at.row - 80) * (at.row - 80) + (at.col - 40) * (at.col - 40));
      value = at.col < cols ? value + 1e6 * std::exp(-squared / 8) : not_a_number;
    });
    return GuardedImage(f32, shape, values);
  };
  const GuardedImage whole = sky(shape.cols);
  const GuardedImage part = sky(90);
  const Kokkos::View<kopix::Shift*> shifts("shifts", 1);
  kopix::find_shifts(Exec(), part.view(), shifts, kopix::RegistrationPlan(Exec(), whole.view(), 1));
  CHECK(std::isnan(kopix::values_on_host(Exec(), shifts).front().row));
}

TEST_CASE("an overscan outside the frame is refused") {
  const GuardedImage row = row_of(f32, {1, 2, 3});
  CHECK_REFUSED(kopix::overscan(Exec(), row.view(), row.view(), {2, 2}), "2 columns from 2");
  CHECK_REFUSED(kopix::overscan(Exec(), row.view(), row.view(), {0, 0}), "at least one");
  row.check_untouched();
}

TEST_SUITE_END();

}  // namespace testing
