#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include "guarded_image.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using kopix::Shift;

/// Stars on a sloping sky that goes on past the frame, so that nothing about it is periodic.
Values drifting_sky(Random& random, const Shape& shape, const std::vector<Shift>& drifts, double width) {
  std::vector<std::array<double, 3>> stars(40);
  for (auto& star : stars) {
    star = {random.real(-0.1, 1.1) * static_cast<double>(shape.rows - 1),
            random.real(-0.1, 1.1) * static_cast<double>(shape.cols), random.real(200, 1000)};
  }
  Values values;
  reference::for_each_position(shape, [&](const Position& at) {
    const double row = static_cast<double>(at.row) - drifts[at.frame].row;
    const double col = static_cast<double>(at.col) - drifts[at.frame].col;
    double value = 3000 + 0.5 * row - 0.2 * col + random.real(-30, 30);
    for (const auto& [down, along, height] : stars) {
      const double squared = ((row - down) * (row - down) + (col - along) * (col - along)) / (width * width);
      if (squared < 40) value += height * std::exp(-squared / 2);
    }
    values.push_back(value);
  });
  return values;
}

std::vector<Shift> shifts_of(const GuardedImage& stack, std::int64_t frames_at_once) {
  const kopix::RegistrationPlan plan(Exec(), stack.view().frame(0), frames_at_once);
  const Kokkos::View<Shift*> shifts("shifts", stack.view().frames());
  kopix::find_shifts(Exec(), stack.view(), shifts, plan);
  return kopix::values_on_host(Exec(), shifts);
}

void check_undone(const std::vector<Shift>& shifts, const std::vector<Shift>& drifts, double within = 0.1) {
  CHECK(Values{shifts[0].row, shifts[0].col} == Values{0, 0});
  for (std::size_t frame = 1; frame < drifts.size(); ++frame) {
    CHECK(std::abs(shifts[frame].row + drifts[frame].row) < within);
    CHECK(std::abs(shifts[frame].col + drifts[frame].col) < within);
  }
}

}  // namespace

TEST_SUITE_BEGIN("registration");

TEST_CASE("drift is found to a tenth of a pixel in noisy frames of any size, layout and type") {
  Random random(73);
  for (int round = 0; round < 14; ++round) {
    const Shape shape{5, random.integer(110, 160), random.integer(110, 160), round % 5 == 4 ? 3 : 1};
    std::vector<Shift> drifts{{0, 0}, {0.5, -0.5}};
    while (std::ssize(drifts) < shape.frames) drifts.push_back({random.real(-12, 12), random.real(-12, 12)});
    const GuardedImage stack(random.one_of(std::array{u16, i32, f32, f64}), shape,
                             drifting_sky(random, shape, drifts, random.real(1, 3)), random.placement());
    INFO(stack);
    check_undone(shifts_of(stack, random.integer(1, 6)), drifts);
    stack.check_untouched();
  }
}

TEST_CASE("neither the scale of the values nor a few that are not finite matter") {
  Random random(74);
  const Shape shape{2, 128, 128};
  const std::vector<Shift> drifts{{0, 0}, {-3.3, 7.8}};
  for (const double scale : {1e-30, 1e30}) {
    Values values = drifting_sky(random, shape, drifts, 2);
    for (double& value : values) value *= scale;
    values[5000] = values[20'000] = std::numeric_limits<double>::quiet_NaN();
    values[9000] = values[25'000] = std::numeric_limits<double>::infinity();
    check_undone(shifts_of(GuardedImage(f32, shape, values), 2), drifts);
  }
}

TEST_CASE("what belongs to the detector does not hold the frames in place") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  Random random(83);
  const Shape shape{3, 200, 230};
  const std::vector<Shift> drifts{{0, 0}, {4.3, -7}, {-9, 12.6}};
  Values pattern(shape.rows * shape.cols);
  for (double& value : pattern) value = random.real(-300, 300);
  const auto in_gap = [](const Position& at) {
    return (at.row >= 90 && at.row < 96) || (at.col >= 130 && at.col < 134);
  };
  const auto gaps_of = [&](double marker) {
    return [=](const Position& at, double value) { return in_gap(at) ? marker : value; };
  };
  const std::pair<std::string, std::function<double(const Position&, double)>> flaws[] = {
      {"a hot pixel",
       [](const Position& at, double value) { return at.row == 99 && at.col == 120 ? 4e9 : value; }},
      {"a hot column", [](const Position& at, double value) { return at.col == 120 ? value + 5000 : value; }},
      {"cosmic rays",
       [](const Position& at, double value) {
         return at.row / 2 == 45 + at.frame && at.col / 20 == 5 ? 65'535 : value;
       }},
      {"a smooth cosmic ray",
       [](const Position& at, double value) {
         const bool is_hit = at.frame == 1 && at.col / 20 == 5;
         return is_hit ? value + 60'000 * std::exp(-std::pow(static_cast<double>(at.row) - 99.3, 2)) : value;
       }},
      {"a fixed pattern",
       [&](const Position& at, double value) { return value + pattern[at.row * shape.cols + at.col]; }},
      {"scattered NaN",
       [&](const Position& at, double value) {
         return pattern[at.row * shape.cols + at.col] > 270 ? nan : value;
       }},
      {"gaps of NaN", gaps_of(nan)},
      {"gaps of 0", gaps_of(0)},
      {"gaps of -1", gaps_of(-1)},
      {"gaps of 2^32 - 1", gaps_of(4'294'967'295)},
      {"gaps of 65535", gaps_of(65'535)},
      {"gaps less a dark",
       [&](const Position& at, double value) {
         return in_gap(at) ? -400 + pattern[at.row * shape.cols + at.col] : value;
       }},
      {"a slanted gap",
       [](const Position& at, double value) { return std::abs(at.row - at.col) < 5 ? 0 : value; }},
      {"a masked spot",
       [](const Position& at, double value) { return at.row / 6 == 16 && at.col / 6 == 19 ? 0 : value; }},
      {"a hot cluster", [](const Position& at,
                           double value) { return at.row / 4 == 25 && at.col / 4 == 28 ? 65'535 : value; }},
      {"a dead module",
       [](const Position& at, double value) { return at.row / 40 == 2 && at.col / 50 == 2 ? 0 : value; }}};
  const Values sky = drifting_sky(random, shape, drifts, 2);
  for (const auto& flaw : flaws) {
    INFO(flaw.first);
    Values values;
    reference::for_each_position(
        shape, [&](const Position& at) { values.push_back(flaw.second(at, sky[values.size()])); });
    check_undone(shifts_of(GuardedImage(f64, shape, values, random.placement()), 2), drifts, 0.3);
  }
}

TEST_CASE("a frame that does not match has a low quality, and no shift") {
  Random random(84);
  const Shape frame{1, 200, 200};
  Values values = drifting_sky(random, {2, 200, 200}, {{0, 0}, {3, 4}}, 1.5);
  for (const double value : drifting_sky(random, frame, {{0, 0}}, 1.5)) values.push_back(value);
  for (int pixel = 0; pixel < frame.elements(); ++pixel) values.push_back(3000 + random.real(-30, 30));
  const GuardedImage stack(f32, {4, 200, 200}, values);
  const Kokkos::View<Shift*> shifts("shifts", 4);
  const Kokkos::View<double*> qualities("qualities", 4);
  for (const kopix::RegistrationOptions& options :
       std::vector<kopix::RegistrationOptions>{{}, {.min_quality = 0}}) {
    kopix::find_shifts(Exec(), stack.view(), shifts, qualities,
                       kopix::RegistrationPlan(Exec(), stack.view().frame(0), 3, options));
    const std::vector<Shift> found = kopix::values_on_host(Exec(), shifts);
    const Values quality = kopix::values_on_host(Exec(), qualities);
    CHECK(std::min(quality[0], quality[1]) > 0.6);
    CHECK(std::max(quality[2], quality[3]) < 0.3);
    for (std::size_t index = 0; index < 4; ++index)
      CHECK(std::isnan(found[index].row) == (index >= 2 && options.min_quality > 0));
  }
}

TEST_CASE("a feature a sixth of the frame wide is followed in the default rounds") {
  const Shape shape{2, 240, 240};
  Values values;
  reference::for_each_position(shape, [&](const Position& at) {
    values.push_back(std::exp(-std::pow(std::hypot(at.row - 120 - 20 * at.frame, at.col - 120) / 40, 2) / 2));
  });
  check_undone(shifts_of(GuardedImage(f32, shape, values), 2), {{0, 0}, {20, 0}});
}

TEST_CASE("single rows are registered along their length") {
  Random random(75);
  const Shape shape{2, 1, 1000};
  const std::vector<Shift> drifts{{0, 0}, {0, 20.4}};
  check_undone(shifts_of(GuardedImage(f32, shape, drifting_sky(random, shape, drifts, 2)), 2), drifts);
}

TEST_CASE("frames with nothing in them stay where they are") {
  for (const Shape& shape : {Shape{2, 1, 1}, Shape{2, 2, 1}, Shape{2, 20, 30}}) {
    for (const double value : {7.0, std::numeric_limits<double>::quiet_NaN()}) {
      const Shift found = shifts_of(GuardedImage(f32, shape, Values(shape.elements(), value)), 2)[1];
      CHECK(Values{found.row, found.col} == Values{0, 0});
    }
  }
}

TEST_CASE("stacks and Views that do not fit the plan are refused") {
  const GuardedImage stack(u16, {3, 8, 9});
  const kopix::RegistrationPlan plan(Exec(), stack.view().frame(0), 2);
  const Kokkos::View<Shift*> shifts("shifts", 3);
  CHECK_REFUSED(kopix::find_shifts(Exec(), stack.view().transposed(), shifts, plan), "the stack is 3x9x8x1");
  CHECK_REFUSED(kopix::find_shifts(Exec(), stack.view().frame(0), shifts, plan), "room for 3");
  CHECK_REFUSED(kopix::find_shifts(Exec(), stack.view(), shifts, Kokkos::View<double*>("qualities", 2), plan),
                "room for 2");
  CHECK_REFUSED(const kopix::RegistrationPlan strict(Exec(), stack.view().frame(0), 2, {.min_quality = 2}),
                "min_quality is 2");
  CHECK_REFUSED(const kopix::RegistrationPlan whole(Exec(), stack.view(), 2), "must be one frame");
  CHECK_REFUSED(const kopix::RegistrationPlan none(Exec(), stack.view().frame(0), 0), "frames_at_once is 0");
}

TEST_SUITE_END();

}  // namespace testing
