// Steps that need more than one frame, or less, give the same result however the stack is cut.

#include <doctest/doctest.h>

#include <kopix/arithmetic.hpp>
#include <kopix/convert.hpp>
#include <kopix/copy.hpp>
#include <kopix/statistics.hpp>

#include "in_memory.hpp"
#include "job/run.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

struct Halo {
  std::int64_t frames = 0;
  std::int64_t rows = 0;
};

/// Adds to each pixel its neighbours at one distance in frames and rows, on either side, where they exist.
struct AddNeighbours : Step {
  explicit AddNeighbours(const Halo& distance) : halo(distance) {}

  Halo halo;

  [[nodiscard]] Needs needs() const override { return {.halo = halo.frames}; }
  Effect plan(const StepInput& input) override {
    return {.shape = input.image().shape,
            .type = input.image().type,
            .window = RowWindow::centred(2 * halo.rows + 1)};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return {[by = halo, larger = workspace.image("sums", ElementType::f32, workspace.shape_with_halo())](
                const Exec& exec, const Frames& frames, const Frames& room, const Part& part) {
      const Frames sums = rows_of(larger.frame_range(0, frames.frames()), {0, frames.rows()});
      copy(exec, frames, sums);
      const auto moved = [&](const Frames& whole, std::int64_t times) {
        return whole.frame_range(times * by.frames, whole.frames() - by.frames)
            .roi(times * by.rows, 0, whole.rows() - by.rows, whole.cols());
      };
      if (frames.frames() > by.frames && frames.rows() > by.rows) {
        add(exec, moved(sums, 0), moved(frames, 1), moved(sums, 0));
        add(exec, moved(sums, 1), moved(frames, 0), moved(sums, 1));
      }
      copy(exec, rows_of(sums, {part.origin().row, room.rows()}), room);
      return room;
    }};
  }

  [[nodiscard]] std::vector<float> expected(const std::vector<float>& values, const Shape& shape) const {
    std::vector<float> sums = values;
    const std::int64_t distance = (halo.frames * shape.rows + halo.rows) * shape.cols;
    for (std::int64_t at = 0; at + distance < shape.elements(); ++at) {
      if (at / shape.cols % shape.rows + halo.rows >= shape.rows) continue;
      sums[at] += values[at + distance];
      sums[at + distance] += values[at];
    }
    return sums;
  }
};

/// Reverses the frames and the columns, so each of its rows needs that whole row of another frame.
struct Reverse : Step {
  [[nodiscard]] Needs needs() const override { return {.reach = Reach::rows_of_all_frames}; }
  Effect plan(const StepInput& input) override { return {input.image().shape, input.image().type}; }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return filling([](const Exec& exec, const Frames& frames, const Frames& result) {
      for (std::int64_t frame = 0; frame < frames.frames(); ++frame)
        copy(exec, frames.frame(frame).flipped_horizontally(), result.frame(frames.frames() - 1 - frame));
    });
  }
};

/// Subtracts the stack's greatest value, which it finds in a first look.
struct BelowGreatest : Step {
  explicit BelowGreatest(Reach wanted) : reach(wanted) {}

  Reach reach;

  [[nodiscard]] Needs needs() const override { return {.reach = reach}; }
  Effect plan(const StepInput& input) override { return {input.image().shape, input.image().type}; }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    double greatest = 0;
    workspace.on_device([&](const Device& device) {
      device.look.for_each_block({0, workspace.stage().input.shape.frames},
                                 [&](const Frames& block, const Part& /*part*/) {
                                   greatest = std::max(greatest, statistics(device.exec, block).total.max);
                                 });
    });
    return filling([greatest](const Exec& exec, const Frames& frames, const Frames& result) {
      convert(exec, frames, result, {.offset = -greatest});
    });
  }
};

std::vector<float> result_under(std::int64_t cap, const std::shared_ptr<MemoryReader>& input,
                                const std::vector<NamedStep>& steps) {
  const Ranks alone;
  const Job job = plan_job(source_of(input), steps);
  MemorySink sink(job.result());
  input->reads = 0;
  run(job, {alone, Budget(cap, 1)}, &sink);
  return sink.values;
}

constexpr std::int64_t plenty = std::int64_t{1} << 30;

}  // namespace

TEST_SUITE("traversal") {
  TEST_CASE("halos of frames add up over the steps") {
    const Shape shape{23, 30, 41, 1};
    const auto input = std::make_shared<MemoryReader>(shape);
    const auto near = std::make_shared<AddNeighbours>(Halo{.frames = 1});
    const auto far = std::make_shared<AddNeighbours>(Halo{.frames = 3, .rows = 2});
    const std::vector<float> expected = far->expected(near->expected(input->values, shape), shape);
    CHECK(result_under(plenty, input, {{"near", near}, {"far", far}}) == expected);
    CHECK(input->reads == 1);
    for (const std::int64_t cap : {1, 500'000}) {
      CHECK(result_under(cap, input, {{"near", near}, {"far", far}}) == expected);
      CHECK(input->reads > 1);
    }
  }

  TEST_CASE("a frame beyond the memory goes by rows, with their halo") {
    const Shape shape{3, 2001, 2000, 1};
    const auto input = std::make_shared<MemoryReader>(shape);
    for (const Halo halo : {Halo{.rows = 5}, Halo{.frames = 1, .rows = 2}}) {
      const auto step = std::make_shared<AddNeighbours>(halo);
      const std::vector<float> expected = step->expected(step->expected(input->values, shape), shape);
      CHECK(result_under(8 << 20, input, {{"first", step}, {"second", step}}) == expected);
      CHECK(input->reads > 10 * shape.frames);
    }
  }

  TEST_CASE("a first look sees the whole stack, before blocks and before bands") {
    const auto input = std::make_shared<MemoryReader>(Shape{9, 37, 1100, 1});
    input->values.back() = 1000;
    std::vector<float> expected = input->values;
    for (float& value : expected) value -= 1000;
    for (const Reach reach : {Reach::frames, Reach::pixels_of_all_frames})
      CHECK(result_under(1'000'000, input, {{"below", std::make_shared<BelowGreatest>(reach)}}) == expected);
  }

  TEST_CASE("a step gets whole rows of all frames") {
    const Shape shape{9, 37, 1100, 1};
    const auto input = std::make_shared<MemoryReader>(shape);
    std::vector<float> expected;
    for (std::int64_t frame = shape.frames; frame-- > 0;) {
      for (std::int64_t row = 0; row < shape.rows; ++row) {
        for (std::int64_t col = shape.cols; col-- > 0;)
          expected.push_back(input->values[(frame * shape.rows + row) * shape.cols + col]);
      }
    }
    const NamedStep step{"reverse", std::make_shared<Reverse>()};
    CHECK(result_under(plenty, input, {step}) == expected);
    for (const std::int64_t cap : {1, 1'000'000}) {
      CHECK(result_under(cap, input, {step}) == expected);
      CHECK(input->reads > shape.frames);
    }
    for (const std::int64_t cap : {plenty, std::int64_t{1}})
      CHECK(result_under(cap, input, {step, step, step}) == expected);
  }
}

}  // namespace kopix::job
