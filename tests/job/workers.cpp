#include "common/workers.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

namespace kopix {

TEST_SUITE("workers") {
  TEST_CASE("loops that nest, and run side by side, do each task once") {
    Workers workers(5);
    const auto count_all = [&] {
      std::vector<int> counts(3 * 500);
      workers.for_each(3, 0, [&](std::int64_t outer, Lane& /*lane*/) {
        workers.for_each(500, 0, [&](std::int64_t inner, Lane& /*lane*/) { ++counts[500 * outer + inner]; });
      });
      return std::ranges::count(counts, 1);
    };
    std::future<std::ptrdiff_t> beside = std::async(std::launch::async, count_all);
    CHECK(count_all() == 1500);
    CHECK(beside.get() == 1500);
  }

  TEST_CASE("the spare memory limits the lanes") {
    Workers workers(8);
    workers.allow(3 * 250);
    std::atomic<int> last_lane = 0;
    workers.for_each(40, 100, [&](std::int64_t /*index*/, Lane& lane) {
      if (lane.number() >= 2) last_lane += lane.number() > 2 ? 1000 : 1;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    });
    CHECK(last_lane > 0);
    CHECK(last_lane < 1000);
  }

  TEST_CASE("the first failure in the loop's order ends it") {
    Workers workers(4);
    std::atomic<int> started = 0;
    const auto task = [&](std::int64_t index, Lane& /*lane*/) {
      ++started;
      if (index == 10) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      if (index >= 10) throw std::runtime_error(std::to_string(index));
    };
    CHECK_THROWS_WITH(workers.for_each(1000, 0, task), "10");
    CHECK(started <= 14);
  }
}

}  // namespace kopix
