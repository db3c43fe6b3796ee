#include <algorithm>

#include "reference_windows.hpp"
#include "window_cases.hpp"

namespace testing {

using enum kopix::ElementType;

TEST_SUITE_BEGIN("median");

PROPERTY("a rank filter takes any box or footprint, and skips NaN", 295, 100) {
  const WindowCase drawn(random, round, volume_for(random, round + 1));
  const Shape window = random.shape(round % 3 == 0 ? 3 : 1, 6, 6, 1);
  kopix::RankOptions options{.horizontal = window.cols, .vertical = window.rows, .depth = window.frames};
  std::int64_t places = window.elements();
  if (round % 2 == 0) {
    Values footprint = random.flags(window, 60);
    footprint.back() = 1;
    places -= std::ranges::count(footprint, 0.0);
    options.footprint = kopix::Weights(window, footprint);
  }
  options.rank = random.integer(0, static_cast<int>(places) - 1);
  options = drawn.with_border(options, random.one_of(Values{3, 0.1, not_a_number}));
  INFO(drawn, ", window ", window, ", rank ", options.rank);
  kopix::rank_filter(Exec(), drawn.source.view(), drawn.destination.view(), options);
  drawn.destination.check([&](const Position& at) {
    return reference::rank_filter(drawn.source.original(), drawn.to, options, at);
  });
}

TEST_CASE("a rank outside the window is refused") {
  const GuardedImage row = row_of(f32, {1, 2});
  CHECK_REFUSED(kopix::rank_filter(Exec(), row.view(), row_of(f32, {0, 0}).view(), {9}), "has 9 places");
  CHECK_REFUSED(kopix::rank_filter(Exec(), row.view(), row_of(f32, {0, 0}).view(), {0, 0}),
                "side of the window is 0");
}

TEST_CASE("despeckle may replace only bright or only dark pixels") {
  const GuardedImage row = row_of(f32, {5, 5, 9, 5, 5, 1, 5, 5});
  const GuardedImage result(f32, {1, 1, 8});
  kopix::despeckle(Exec(), row.view(), result.view(), {.threshold = 3, .only = kopix::Specks::bright});
  CHECK(result.values() == Values{5, 5, 5, 5, 5, 1, 5, 5});
  kopix::despeckle(Exec(), row.view(), result.view(), {.threshold = 3, .only = kopix::Specks::dark});
  CHECK(result.values() == Values{5, 5, 9, 5, 5, 5, 5, 5});
}

TEST_SUITE_END();

}  // namespace testing
