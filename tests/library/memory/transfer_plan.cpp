#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "reference.hpp"
#include "transfer/transfer_plan.hpp"

namespace kopix::detail {
namespace {

struct Counts {
  int flat_copies = 0;
  int pitched_copies = 0;
  int kernels = 0;
  int waits = 0;

  bool operator==(const Counts&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Counts& counts) {
  return out << counts.flat_copies << " flat, " << counts.pitched_copies << " pitched, " << counts.kernels
             << " kernels, " << counts.waits << " waits";
}

/// Does at once what a GPU would, and holds its copy engine to the same rules.
CopyEngine host_engine(Counts& counts, bool pinned) {
  const auto enqueue = [&counts](const PitchedCopy& copy) {
    ++(copy.height == 1 ? counts.flat_copies : counts.pitched_copies);
    if (copy.height > 1) REQUIRE(std::min(copy.source_pitch, copy.destination_pitch) >= copy.width);
    for (std::int64_t run = 0; run < copy.height; ++run) {
      std::memcpy(copy.destination + run * copy.destination_pitch, copy.source + run * copy.source_pitch,
                  static_cast<std::size_t>(copy.width));
    }
  };
  const auto rearrange = [&counts](const Region& source, const Region& destination) {
    ++counts.kernels;
    reference::for_each_position(destination.shape(), [&](const reference::Position& at) {
      reference::set(destination, at, reference::get(source, at));
    });
  };
  const auto mapped = [pinned](const std::byte* address) {
    return pinned ? const_cast<std::byte*>(address) : nullptr;  // NOLINT(*-const-cast): as CUDA does
  };
  return {enqueue, [&counts] { ++counts.waits; }, rearrange, mapped};
}

struct Crossing {
  Shape shape;
  Strides host;
  Strides device;
  bool pinned = false;
  bool gaps_owned = false;
  std::size_t staging_bytes = 0;
};

/// What an upload takes. A download must take the same, and both must move every pixel.
Counts cost_of(const Crossing& crossing) {
  std::vector<Counts> costs;
  for (const Direction direction : {Direction::upload, Direction::download}) {
    std::vector<float> sent(std::size_t{3} * 701 * 640);
    std::vector<float> received(sent.size(), -1);
    std::vector<std::byte> staging(crossing.staging_bytes);
    std::iota(sent.begin(), sent.end(), 0.0F);
    const bool up = direction == Direction::upload;
    const Shape& shape = crossing.shape;
    const Region from =
        make_region(sent.data(), ElementType::f32, shape, up ? crossing.host : crossing.device);
    const Region to =
        make_region(received.data(), ElementType::f32, shape, up ? crossing.device : crossing.host);
    transfer(host_engine(costs.emplace_back(), crossing.pinned), direction, from, to,
             {crossing.gaps_owned, staging});
    std::int64_t wrong = 0;
    reference::for_each_position(shape, [&](const reference::Position& at) {
      wrong += reference::get(from, at) != reference::get(to, at) ? 1 : 0;
    });
    CHECK(wrong == 0);
    if (!crossing.gaps_owned)
      CHECK(std::ranges::count(received, -1.0F) == std::ssize(sent) - shape.elements());
  }
  CHECK(costs[0] == costs[1]);
  return costs[0];
}

constexpr Shape stack{3, 700, 600, 1};
constexpr Strides dense{420'000, 600, 1, 0};
constexpr Strides pitched{448'640, 640, 1, 0};
constexpr Strides column_major{1, 3, 2100, 0};

}  // namespace

TEST_SUITE_BEGIN("planner");

TEST_CASE("transfers wait only between unlike layouts in memory that is not pinned") {
  CHECK(cost_of({stack, dense, pitched}) == Counts{.pitched_copies = 3});
  CHECK(cost_of({stack, column_major, pitched}).waits > 0);
  CHECK(cost_of({stack, column_major, pitched, true}) == Counts{.kernels = 1});
}

TEST_CASE("equal pitches give one flat copy only if both sides own their gaps") {
  CHECK(cost_of({stack, pitched, pitched, false, true}) == Counts{.flat_copies = 1});
  CHECK(cost_of({stack, pitched, pitched}) == Counts{.pitched_copies = 3});
  CHECK(cost_of({stack, dense, pitched, false, true}) == Counts{.pitched_copies = 3});
}

TEST_CASE(
    "staging turns short rows and unlike layouts into flat copies, and is left out where it cannot help") {
  const auto staged = [](Crossing crossing, std::size_t bytes) {
    crossing.staging_bytes = bytes;
    return cost_of(crossing);
  };
  const Crossing narrow{{1, 20'000, 3, 1}, {0, 3, 1, 0}, {0, 32, 1, 0}};
  CHECK(staged(narrow, 1 << 20) == Counts{.flat_copies = 1, .kernels = 1});
  CHECK(staged(narrow, 1 << 16) == Counts{.flat_copies = 4, .kernels = 4});
  CHECK(staged({stack, column_major, pitched}, 1 << 23) == Counts{.flat_copies = 1, .kernels = 1});
  CHECK(staged({stack, dense, pitched}, 1 << 23) == Counts{.pitched_copies = 3});
}

TEST_SUITE_END();

}  // namespace kopix::detail
