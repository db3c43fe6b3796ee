// The pack engine takes only large filters and medians. Each test repeats one frame until the call is that
// large, and compares with the frame alone, which goes to the engines that the references check.

#include <cmath>
#include <optional>

#include "engine/packs/tuning.hpp"
#include "filter_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using View = kopix::ImageView<void>;

bool ran_packs = false;

/// `call(source, destination, origin)` runs the operation. Returns whether the pack engine did the large one.
bool check_large_call(Random& random, ElementType type, int channels,
                      const std::function<void(const View&, const View&, const kopix::Origin&)>& call,
                      std::optional<ElementType> result_type = {}) {
  const int rows = random.integer(482, 499);
  const int cols = random.integer(490, 520) / channels;
  const int ghosts = random.one_of(std::array{0, 0, 9});
  const kopix::Origin origin{random.integer(0, ghosts), random.integer(0, ghosts)};
  const int offset = random.integer(0, 7);
  const GuardedImage source(type, {1, rows + ghosts, cols + ghosts, channels},
                            {Layout::aligned_pitch, offset * channels}, random);
  const ElementType to = result_type.value_or(random.one_of(std::array{type, type, u8, i16, f32}));
  // The pixels round the results show any stray store.
  const Shape frame{1, rows + 2, cols / 16 * 16 + 48, channels};
  const auto run_in = [&](const View& image) {
    kopix::fill(Exec(), image, 111);
    call(source.view(), image.roi(1, offset + origin.col, rows, cols), origin);
  };
  const GuardedImage alone(to, frame);
  run_in(alone.view());

  Shape shape = frame;
  shape.frames = kopix::detail::least_packed_elements / (rows - 2) / (cols - 2) / channels + 1;
  const Kokkos::View<std::byte*> bytes("stack", shape.elements() * size_of(to));
  const View stack(bytes.data(), to, shape, kopix::dense_strides(shape));
  ran_packs = false;
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](const char* label, std::uint32_t, std::uint64_t*) {
        ran_packs |= std::string_view(label).ends_with("::packs");
      });
  run_in(stack);
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
  const GuardedImage last(to, frame);
  kopix::copy(Exec(), stack.frame(shape.frames - 1), last.view());
  INFO("from ", source, " to ", alone);
  CHECK(std::ranges::equal(last.values(), alone.values()));
  return ran_packs;
}

}  // namespace

TEST_SUITE_BEGIN("packs");

TEST_CASE("large filters of u8 and u16 give the results of small ones") {
  Random random(24);
  int packed = 0;
  for (int round = 0; round < 60; ++round) {
    const int length = random.integer(10, 17);
    const int across = std::array{random.integer(3, 5), length, 0}.at(round % 3);
    const int down = std::array{random.integer(3, 5), 0, length}.at(round % 3);
    FilterOptions options = random_options(across, down, random);
    options.border = all_borders.at(round % 5);
    // Other values go to the stencil engine.
    if (round % 20 != 4) options.border_value = std::floor(std::abs(options.border_value));
    if (round % 4 == 0) {
      // The results of a mean cannot overflow, and are rounded in another way.
      options.horizontal = Values(static_cast<std::size_t>(across), 1.0);
      options.vertical = Values(static_cast<std::size_t>(down), 1.0);
      options.divisor = std::int64_t{std::max(across, 1)} * std::max(down, 1);
    }
    INFO("round ", round);
    const ElementType type = round % 3 == 0 ? u8 : random.one_of(std::array{u8, u16});
    packed += check_large_call(random, type,
                               round / 15 % 2 == 0 ? 1
                               : down == length    ? 4
                                                   : 3,
                               [&](const View& source, const View& destination, const kopix::Origin& origin) {
                                 options.origin = origin;
                                 kopix::filter(Exec(), source, destination, options);
                               })
                  ? 1
                  : 0;
  }
  // Whole taps may need wider sums.
  CHECK(packed >= 50);
}

TEST_CASE("so do tiny and huge taps, on either side of the pack engine's limits") {
  Random random(25);
  for (const int exponent : {-70, -24, 23, 40}) {
    for (const int down : {0, 5}) {
      const auto taps = [&](int count) {
        Values values(static_cast<std::size_t>(count));
        for (double& tap : values)
          tap = std::ldexp(random.real(1, 2), exponent) * random.one_of(std::array{-1, 1});
        return values;
      };
      FilterOptions options{.horizontal = taps(down == 0 ? 17 : 5), .vertical = taps(down)};
      INFO("taps near 2^", exponent);
      const bool packed = check_large_call(
          random, down == 0 ? u16 : u8, 1,
          [&](const View& source, const View& destination, const kopix::Origin& origin) {
            options.origin = origin;
            kopix::filter(Exec(), source, destination, options);
          },
          f32);
      CHECK(packed == (std::abs(exponent) <= 24));
    }
  }
}

TEST_CASE("large medians of 3 x 3 give the results of small ones") {
  Random random(83);
  int packed = 0;
  for (int round = 0; round < 30; ++round) {
    const Border border = all_borders.at(round % 5);
    const double value = random.one_of(std::array{0.0, 7.0, -2.0});
    const double threshold = random.one_of(std::array{0.0, 90.5, 20'000.0});
    INFO("round ", round);
    packed +=
        check_large_call(
            random, std::array{u8, u16, i16}.at(round % 3), round % 2 == 0 ? 1 : 3,
            [&](const View& source, const View& destination, const kopix::Origin& origin) {
              if (round % 7 < 3)
                return kopix::despeckle(Exec(), source, destination, {threshold, 3, border, value, origin});
              kopix::median(Exec(), source, destination,
                            {.size = 3, .border = border, .border_value = value, .origin = origin});
            })
            ? 1
            : 0;
  }
  CHECK(packed == 30);
}

TEST_SUITE_END();

}  // namespace testing
