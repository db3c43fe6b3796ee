#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "property.hpp"

namespace testing {
namespace {

using HostBlock = kopix::ImageView<void, Kokkos::HostSpace>;
using Block = kopix::StreamPlan<>::Block;

kopix::StreamOptions u16_to_f32(const Shape& block, bool overlap = true) {
  return {.input = {ElementType::u16, block}, .output = {ElementType::f32, block}, .overlap = overlap};
}

/// The output shows both the pixel and the block that the work took it for.
void add_first(const Block& input, const Block& output, std::int64_t first) {
  kopix::convert(Exec(), input, output, {.offset = 1e5 * static_cast<double>(first)});
}

void leave(const HostBlock& /*block*/, std::int64_t /*first*/) {}

template <class HostSpace>
void check_stacks(Random& random) {
  const Shape block = random.shape(4, 9, 40, 3);
  const Shape whole{random.integer(0, 23), block.rows + 1, block.cols + 2, block.channels};
  const kopix::Image<std::uint16_t, HostSpace> source("source", whole);
  const kopix::Image<float, HostSpace> destination("destination", whole, kopix::Channels::planar);
  reference::for_each_position(whole, [&](const Position& at) {
    source(at.frame, at.row, at.col, at.channel) = static_cast<std::uint16_t>(random.integer(0, 65535));
    destination(at.frame, at.row, at.col, at.channel) = -1;
  });
  const auto part = [&](const auto& image) { return image.roi(1, 2, block.rows, block.cols); };
  const kopix::StreamPlan plan(Exec(), u16_to_f32(block, random.integer(0, 3) > 0));
  kopix::stream(Exec(), part(source), add_first, part(destination), plan);
  std::int64_t wrong = 0;
  reference::for_each_position(whole, [&](const Position& at) {
    const std::int64_t first = at.frame - at.frame % block.frames;
    const std::int64_t expected =
        at.row >= 1 && at.col >= 2 ? source(at.frame, at.row, at.col, at.channel) + 100'000 * first : -1;
    wrong += destination(at.frame, at.row, at.col, at.channel) == static_cast<float>(expected) ? 0 : 1;
  });
  INFO(whole, " in blocks of ", block);
  CHECK(wrong == 0);
}

}  // namespace

TEST_SUITE_BEGIN("stream");

TEST_CASE("every frame is read, worked on and written once, in order") {
  for (const bool overlap : {false, true}) {
    for (const std::int64_t frames : {0, 1, 3, 4, 7, 40}) {
      const Shape block{3, 5, 1, 1};
      std::vector<float> written;
      const auto read = [](const HostBlock& pixels, std::int64_t first) {
        auto* const data = pixels.as<std::uint16_t>().data();
        std::iota(data, data + pixels.shape().elements(), 5 * first);
      };
      const auto write = [&](const HostBlock& pixels, std::int64_t /*first*/) {
        std::copy_n(pixels.as<float>().data(), pixels.shape().elements(), std::back_inserter(written));
      };
      kopix::stream(Exec(), frames, read, add_first, write,
                    kopix::StreamPlan(Exec(), u16_to_f32(block, overlap)));
      std::vector<float> expected;
      for (std::int64_t index = 0; index < 5 * frames; ++index) {
        const std::int64_t first = index / 15 * 3;
        expected.push_back(static_cast<float>(index + 100'000 * first));
      }
      CHECK(written == expected);
    }
  }
}

PROPERTY("regions of host stacks stream to one another", 70, 20) {
  check_stacks<Kokkos::SharedHostPinnedSpace>(random);
  check_stacks<Kokkos::HostSpace>(random);
}

PROPERTY("an output of a narrower type arrives whole, and nothing beside it is written", 71, 30) {
  const Shape block{random.integer(1, 3), random.integer(1, 70),
                    16 * random.integer(1, 20) + (round % 5 == 0 ? 1 : 0)};
  const Shape whole{random.integer(4, 7) * block.frames + round % 2, block.rows + (round % 7 == 0 ? 1 : 0),
                    block.cols + 32};
  const int col = round % 4 == 3 ? 5 : 16;
  const auto check = [&]<class HostSpace>(HostSpace /*space*/) {
    const kopix::Image<std::uint16_t, HostSpace> source("source", whole);
    const kopix::Image<std::uint8_t, HostSpace> destination("destination", whole);
    reference::for_each_position(whole, [&](const Position& at) {
      source(at.frame, at.row, at.col, 0) = static_cast<std::uint16_t>(random.integer(1, 255));
      destination(at.frame, at.row, at.col, 0) = 0;
    });
    const auto part = [&](const auto& image) { return image.roi(0, col, block.rows, block.cols); };
    const auto narrow = [](const Block& input, const Block& output, std::int64_t /*first*/) {
      kopix::convert(Exec(), input, output);
    };
    kopix::stream(Exec(), part(source), narrow, part(destination),
                  kopix::StreamPlan(Exec(), {{ElementType::u16, block}, {ElementType::u8, block}}));
    std::int64_t wrong = 0;
    reference::for_each_position(whole, [&](const Position& at) {
      const bool inside = at.row < block.rows && at.col >= col && at.col < col + block.cols;
      wrong += destination(at.frame, at.row, at.col, 0) == (inside ? source(at.frame, at.row, at.col, 0) : 0)
                   ? 0
                   : 1;
    });
    INFO(whole, " in blocks of ", block, " from column ", col);
    CHECK(wrong == 0);
  };
  check(Kokkos::SharedHostPinnedSpace());
  check(Kokkos::HostSpace());
}

TEST_CASE("a host stack streams onto itself") {
  const kopix::Image<float, Kokkos::SharedHostPinnedSpace> stack("stack", {9, 1, 1});
  std::iota(stack.data(), stack.data() + 9, 0.0F);
  const kopix::BlockFormat block{ElementType::f32, {2, 1, 1}};
  kopix::stream(Exec(), stack, add_first, stack, kopix::StreamPlan(Exec(), {block, block}));
  CHECK(Values(stack.data(), stack.data() + 9) ==
        Values{0, 1, 200'002, 200'003, 400'004, 400'005, 600'006, 600'007, 800'008});
}

TEST_CASE("reading, working and writing happen at the same time") {
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  const auto meet = [&](bool now) {
    if (!now) return;
    ++arrived;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (arrived < 3 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    met += arrived == 3 ? 1 : 0;
  };
  kopix::stream(
      Exec(), 9, [&](const HostBlock&, std::int64_t first) { meet(first == 5); },
      [&](const Block&, const Block& output, std::int64_t first) {
        kopix::fill(Exec(), output, 0);
        meet(first == 3);
      },
      [&](const HostBlock&, std::int64_t first) { meet(first == 1); },
      kopix::StreamPlan(Exec(), u16_to_f32({1, 2, 2})));
  CHECK(met == 3);
}

TEST_CASE("an exception from any stage ends the stream, and the plan stays usable") {
  for (const bool overlap : {false, true}) {
    const kopix::StreamPlan plan(Exec(), u16_to_f32({1, 2, 2}, overlap));
    for (int failing = 0; failing < 3; ++failing) {
      std::atomic<std::int64_t> last_read = 0;
      const auto fail_at = [failing](int stage, std::int64_t first) {
        if (stage == failing && first == 6) throw std::range_error("frame 6");
      };
      const auto read = [&](const HostBlock&, std::int64_t first) { fail_at(0, last_read = first); };
      const auto work = [&](const Block& input, const Block& output, std::int64_t first) {
        add_first(input, output, first);
        fail_at(1, first);
      };
      const auto write = [&](const HostBlock&, std::int64_t first) { fail_at(2, first); };
      CHECK_THROWS_AS(kopix::stream(Exec(), 100, read, work, write, plan), std::range_error);
      CHECK(last_read >= 6);
      CHECK(last_read <= 10);
    }
  }
}

TEST_CASE("a stream refuses what does not fit its plan") {
  const Shape block{2, 3, 4};
  const kopix::StreamPlan plan(Exec(), u16_to_f32(block));
  const kopix::StreamPlan without_output(Exec(), {.input = {ElementType::u16, block}});
  const kopix::Image<std::uint16_t, Kokkos::HostSpace> source("source", {5, 3, 4});
  const kopix::Image<float, Kokkos::HostSpace> destination("destination", {6, 3, 4});
  const auto five = destination.frame_range(0, 5);
  CHECK_REFUSED(kopix::StreamPlan(Exec(), {}), "holds no pixels");
  CHECK_REFUSED(kopix::StreamPlan(Exec(), {{ElementType::u8, block}, {ElementType::u8, {3, 3, 4}}}),
                "an input block has 2 frames");
  CHECK_REFUSED(kopix::stream(Exec(), source, add_first, destination, plan), "destination is 6x3x4x1");
  CHECK_REFUSED(kopix::stream(Exec(), five, add_first, five, plan), "source is 5x3x4x1 of f32");
  CHECK_REFUSED(kopix::stream(Exec(), source, nullptr, five, plan), "work is empty");
  CHECK_REFUSED(kopix::stream(Exec(), -1, leave, add_first, leave, plan), "number of frames is -1");
  CHECK_REFUSED(kopix::stream(Exec(), 4, nullptr, add_first, leave, plan), "read is empty");
  CHECK_REFUSED(kopix::stream(Exec(), 4, leave, add_first, nullptr, plan), "write is empty");
  CHECK_REFUSED(kopix::stream(Exec(), 4, leave, add_first, leave, without_output), "has no output");
  const kopix::BlockFormat floats{ElementType::f32, block};
  CHECK_REFUSED(kopix::stream(Exec(), five, add_first, destination.frame_range(1, 5),
                              kopix::StreamPlan(Exec(), {floats, floats})),
                "overlaps");
}

TEST_SUITE_END();

}  // namespace testing
