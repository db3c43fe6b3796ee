#include <cmath>
#include <limits>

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
  return kopix::detail::values_on_host(Exec(), shifts);
}

void check_undone(const std::vector<Shift>& shifts, const std::vector<Shift>& drifts) {
  CHECK(Values{shifts[0].row, shifts[0].col} == Values{0, 0});
  for (std::size_t frame = 1; frame < drifts.size(); ++frame) {
    CHECK(std::abs(shifts[frame].row + drifts[frame].row) < 0.1);
    CHECK(std::abs(shifts[frame].col + drifts[frame].col) < 0.1);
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
  CHECK_REFUSED(const kopix::RegistrationPlan whole(Exec(), stack.view(), 2), "must be one frame");
  CHECK_REFUSED(const kopix::RegistrationPlan none(Exec(), stack.view().frame(0), 0), "frames_at_once is 0");
}

TEST_SUITE_END();

}  // namespace testing
