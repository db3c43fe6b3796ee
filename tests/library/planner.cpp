#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <set>
#include <sstream>

#include <kopix/planner/map_plan.hpp>
#include <kopix/planner/overlap.hpp>
#include <kopix/planner/stencil_plan.hpp>
#include <kopix/planner/transfer_plan.hpp>

#include "reference.hpp"

namespace kopix::detail {
namespace {

alignas(64) std::array<std::byte, 8192> arena;

/// Plans never touch memory, so these may reach past the arena.
Region floats(const Shape& shape, const Strides& strides, std::int64_t offset = 0) {
  return make_region(arena.data() + 4 * offset, ElementType::f32, shape, strides);
}

template <class Plan>
std::string text_of(const Plan& plan) {
  std::ostringstream text;
  text << plan;
  return text.str();
}

std::multiset<const std::byte*> bytes_of(const Region& region) {
  std::multiset<const std::byte*> bytes;
  reference::for_each_position(region.shape(), [&](const reference::Position& at) {
    for (int i = 0; i < size_of(region.type); ++i) bytes.insert(reference::address(region, at) + i);
  });
  return bytes;
}

/// Does at once what a GPU's copy engine would, and holds it to the same rules.
struct HostCopyEngine {
  int copies = 0;
  int waits = 0;

  CopyEngine engine() {
    return {[this](const PitchedCopy& copy) {
              ++copies;
              if (copy.height > 1) REQUIRE(std::min(copy.source_pitch, copy.destination_pitch) >= copy.width);
              for (std::int64_t run = 0; run < copy.height; ++run) {
                std::memcpy(copy.destination + run * copy.destination_pitch,
                            copy.source + run * copy.source_pitch, static_cast<std::size_t>(copy.width));
              }
            },
            [this] { ++waits; }};
  }
};

}  // namespace

TEST_SUITE_BEGIN("planner");

TEST_CASE("layout disappears from a walk") {
  const Shape shape{2, 30, 40, 3};
  const Region right = floats(shape, dense_strides(shape));
  const Region left = floats(shape, {1, 2, 60, 2400});
  const Region pitched = floats(shape, {3840, 128, 3, 1});
  const auto plan = [](const Region& to, const Region& from) {
    return text_of(plan_map(make_walk(std::array{to, from}), {4, 4, 32}));
  };
  CHECK(plan(right, right) == "flat: strips of 512 on 32 lanes, margin 0, counts 15 1 1 1");
  CHECK(plan(left, left) == plan(right, right));
  CHECK(plan(right.flipped(row_axis), right.flipped(row_axis)) == plan(right, right));
  CHECK(plan(pitched, right) == "rows: strips of 128 on 8 lanes, margin 0, counts 1 60 1 1");
  CHECK(plan(left, right).starts_with("general"));
}

TEST_CASE("overlap agrees with a comparison of every byte") {
  std::mt19937 engine(50);
  const auto draw = [&](int low, int high) { return std::uniform_int_distribution<int>(low, high)(engine); };
  const auto region = [&] {
    const ElementType type = element_types.at(static_cast<std::size_t>(draw(0, 6)));
    return make_region(arena.data() + 4096 + size_of(type) * draw(-20, 20), type,
                       {draw(1, 2), draw(1, 3), draw(1, 4), draw(1, 2)},
                       {draw(-60, 60), draw(-20, 20), draw(-6, 6), draw(-3, 3)});
  };
  int overlapping = 0;
  for (int round = 0; round < 3000; ++round) {
    const Region first = region();
    const Region second = region();
    const auto bytes = bytes_of(first);
    const bool shared =
        std::ranges::any_of(bytes_of(second), [&](const std::byte* byte) { return bytes.contains(byte); });
    REQUIRE(overlap(first, second) == shared);
    REQUIRE(overlaps_itself(first) == (std::ranges::adjacent_find(bytes) != bytes.end()));
    overlapping += shared ? 1 : 0;
  }
  CHECK(overlapping > 500);
  CHECK(overlapping < 2500);
}

TEST_CASE("a stencil merges interleaved channels, and turns LayoutLeft round") {
  const auto plan = [](const Shape& shape, const Strides& strides, const FilterOptions& options) {
    const Region source = floats(shape, strides);
    Region destination = source;
    destination.data = nullptr;
    return plan_stencil(make_filter_spec("test", source, destination, options), {128, 128, 44'000, 660});
  };
  const FilterOptions across{.horizontal = {1, 2, 1}};
  const Shape rgb{1, 512, 512, 3};
  CHECK(plan(rgb, dense_strides(rgb), across).tap_step == 3);
  CHECK(plan(rgb, {0, 512, 1, 262144}, across).tap_step == 1);
  const StencilPlan turned = plan({1, 512, 512, 1}, {0, 1, 512, 0}, across);
  CHECK(text_of(turned).starts_with("rows"));
  CHECK(turned.spec.vertical.count() == 3);
  CHECK(turned.tile.input_width == 0);
}

TEST_CASE("transfers wait only between unlike layouts") {
  const Shape shape{3, 700, 600, 1};
  std::vector<float> host(std::size_t{3} * 701 * 640);
  std::iota(host.begin(), host.end(), 0.0F);
  const auto check = [&](const Strides& host_strides, bool flipped, Direction direction) {
    std::vector<float> device(host.size());
    Region from = make_region(host.data(), ElementType::f32, shape, host_strides);
    Region to = make_region(device.data(), ElementType::f32, shape, {448640, 640, 1, 0});
    if (direction == Direction::download) std::swap(from.strides, to.strides);
    if (flipped) from = from.flipped(row_axis);
    HostCopyEngine counts;
    transfer(counts.engine(), direction, from, to);
    std::int64_t wrong = 0;
    reference::for_each_position(shape, [&](const reference::Position& at) {
      wrong += reference::get(from, at) != reference::get(to, at) ? 1 : 0;
    });
    CHECK(wrong == 0);
    return counts;
  };
  for (const Direction direction : {Direction::upload, Direction::download}) {
    const HostCopyEngine alike = check(dense_strides(shape), false, direction);
    CHECK(alike.copies == 3);
    CHECK(alike.waits == 0);
    for (const HostCopyEngine& unlike :
         {check({1, 3, 2100, 0}, false, direction), check(dense_strides(shape), true, direction)}) {
      CHECK(unlike.copies == 3);
      CHECK(unlike.waits > 0);
    }
  }
}

TEST_SUITE_END();

}  // namespace kopix::detail
