#include <cmath>
#include <deque>

#include "window_cases.hpp"

namespace testing {
namespace {

using enum kopix::ElementType;
using Chain = kopix::Chain<Exec>;

/// Draws steps, and does each both in a chain and by its own operation.
class Steps {
 public:
  Steps(Random& random, const kopix::ImageView<void>& source, ElementType working)
      : m_random(random), m_latest(source), m_working(working) {}

  [[nodiscard]] const kopix::ImageView<void>& latest() const { return m_latest; }

  /// For an operation that is done apart.
  kopix::ImageView<void> next(ElementType type) {
    m_latest = m_images.emplace_back(type, m_latest.shape()).view();
    return m_latest;
  }

  Chain draw(int count, int images) {
    Chain chain;
    for (int step = 0; step < count; ++step) {
      if (images > 0 && m_random.integer(0, 1) == 0) {
        images -= draw_with_images(chain, images);
      } else {
        draw_with_numbers(chain);
      }
    }
    return chain;
  }

 private:
  void draw_with_numbers(Chain& chain) {
    const Exec exec;
    const auto from = m_latest;
    const double number = m_random.one_of(Values{3, -0.37, 100.5});
    const int kind = m_random.integer(0, 7);
    if (kind == 7) {
      const ElementType type = m_random.one_of(std::array{u8, i16, f32, m_working == f32 ? u16 : i32});
      const kopix::ConvertOptions options{number, 0.5,
                                          number < 0 ? kopix::Rounding::truncate : kopix::Rounding::nearest};
      // The conversion by itself might have a narrower working type.
      const auto widened = next(m_working);
      kopix::convert(exec, from, widened);
      chain.convert(type, options);
      return kopix::convert(exec, widened, next(type), options);
    }
    const auto to = next(m_working);
    if (kind == 0) {
      chain.add(number);
      kopix::add(exec, from, number, to);
    } else if (kind == 1) {
      chain.subtract(number);
      kopix::subtract(exec, from, number, to);
    } else if (kind == 2) {
      chain.multiply(number);
      kopix::multiply(exec, from, number, to);
    } else if (kind == 3) {
      chain.divide(number);
      kopix::divide(exec, from, number, to);
    } else if (kind == 4) {
      chain.clip({number, 200});
      kopix::clip(exec, from, to, {number, 200});
    } else if (kind == 5) {
      chain.threshold({number});
      kopix::threshold(exec, from, to, {number});
    } else if (kind == 6) {
      chain.minus_log();
      kopix::minus_log(exec, from, to);
    }
  }

  /// Gives the number of images that it took.
  int draw_with_images(Chain& chain, int most) {
    const Exec exec;
    const auto from = m_latest;
    const auto operand = [&] {
      return m_images
          .emplace_back(m_random.one_of(std::array{u8, f32}),
                        Shape{1, from.rows(), from.cols(), from.channels()}, m_random.placement(), m_random)
          .view();
    };
    const auto image = operand();
    const auto to = next(m_working);
    const int kind = m_random.integer(0, most == 2 ? 4 : 3);
    if (kind == 0) {
      chain.add(image);
      kopix::add(exec, from, image, to);
    } else if (kind == 1) {
      chain.subtract(image);
      kopix::subtract(exec, from, image, to);
    } else if (kind == 2) {
      chain.multiply(image);
      kopix::multiply(exec, from, image, to);
    } else if (kind == 3) {
      chain.divide(image);
      kopix::divide(exec, from, image, to);
    }
    if (kind < 4) return 1;
    const kopix::CalibrationView<Exec> view{image, operand()};
    chain.correct(view, {7});
    kopix::correct(exec, from, to, view, {7});
    return 2;
  }

  Random& m_random;
  std::deque<GuardedImage> m_images;
  kopix::ImageView<void> m_latest;
  ElementType m_working;
};

void check_same(const GuardedImage& result, const kopix::ImageView<void>& expected) {
  const GuardedImage apart(result.view().type(), expected.shape());
  kopix::convert(Exec(), expected, apart.view());
  const GuardedImage wanted(apart.view().type(), expected.shape(), apart.values());
  result.check([&](const Position& at) { return reference::exactly(reference::get(wanted.original(), at)); });
}

}  // namespace

TEST_SUITE_BEGIN("fusion");

PROPERTY("a chain gives the bits of its steps one by one", 291, 150) {
  const Shape shape = random.shape(2, 9, 70, 3);
  const ElementType from = random.type();
  const GuardedImage source(from, shape, random.spotty(from, shape, round % 3 == 0), random.placement());
  const GuardedImage result(random.type(), shape, random.placement());
  INFO(source);
  Steps steps(random, source.view(), working_type(from, result.view().type()));
  kopix::pointwise(Exec(), source.view(), result.view(), steps.draw(random.integer(0, 6), 2));
  check_same(result, steps.latest());
}

PROPERTY("a filter between two chains does too", 292, 100) {
  const Shape shape = frames_for(random, round);
  const ElementType from = random.type();
  const GuardedImage source(from, shape, random.spotty(from, shape, round % 3 == 0), random.placement());
  const GuardedImage result(random.type(), shape, random.placement());
  const ElementType working = working_type(from, result.view().type());
  INFO(source);
  // A sum of two exact products is the same in any order.
  kopix::FilterOptions filter{.border = random.one_of(all_borders), .border_value = 3};
  (round % 2 == 0 ? filter.horizontal : filter.vertical) = {0.5, -2};
  Steps steps(random, source.view(), working);
  const Chain before = steps.draw(random.integer(0, 3), 2);
  const auto unfiltered = steps.latest();
  kopix::filter(Exec(), unfiltered, steps.next(working), filter);
  kopix::pipeline(Exec(), source.view(), result.view(), before, filter, steps.draw(random.integer(0, 3), 0));
  check_same(result, steps.latest());
}

TEST_CASE("a chain refuses what it cannot hold") {
  const GuardedImage image = row_of(f32, {1, 2});
  Chain chain;
  CHECK_REFUSED(chain.add(image.view()).add(image.view()).add(image.view()), "at most 2 images");
  CHECK_REFUSED(kopix::pipeline(Exec(), image.view(), image.view(), Chain(), kopix::FilterOptions{}, chain),
                "cannot take images");
  CHECK_REFUSED(chain.convert(u8, {.channel_scales = {1, 2}}), "one scale");
  for (int step = 2; step < kopix::max_chain_steps; ++step) chain.convert(i16, {.offset = 1});
  CHECK_REFUSED(chain.add(1), "at most 16 steps");
  CHECK_REFUSED(kopix::pointwise(Exec(), image.view(), image.view(), Chain().add(1e300)), "finite in f32");
  kopix::pointwise(Exec(), image.view(), image.view(), chain);
  CHECK(image.values() == Values{17, 20});
}

TEST_SUITE_END();

}  // namespace testing
