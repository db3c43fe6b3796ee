#include <kopix/map.hpp>

#include "property.hpp"

namespace testing {

struct Blend {
  float weight;

  KOKKOS_FUNCTION float operator()(std::uint16_t a, float b, std::uint8_t mask) const {
    return mask > 127 ? weight * static_cast<float>(a) : b;
  }
};

struct Square {
  KOKKOS_FUNCTION std::int64_t operator()(std::int32_t value) const {
    return std::int64_t{value} * (value < 0 ? -value : value);
  }
};

TEST_SUITE_BEGIN("map");

PROPERTY("map combines sources of unlike types and layouts", 20, 100) {
  const Shape shape{2, random.integer(1, 5), random.integer(1, 300), random.integer(1, 3)};
  const Layout layout = random.one_of(all_layouts);
  const GuardedImage a(ElementType::u16, shape, {layout, random.integer(0, 17)}, random);
  const GuardedImage b(ElementType::f32, {1, shape.rows, shape.cols, shape.channels},
                       {layout, random.integer(0, 17)}, random);
  const GuardedImage mask(ElementType::u8, shape, round % 2 == 0 ? Placement{layout, 1} : random.placement(),
                          random);
  const GuardedImage result(ElementType::i16, shape, {layout, random.integer(0, 17)});
  kopix::map(Exec(), a.view().as<std::uint16_t>(), b.view().as<float>(), mask.view().as<std::uint8_t>(),
             result.view().as<std::int16_t>(), Blend{0.5F});
  result.check([&](const Position& at) {
    const bool masked = reference::get(mask.original(), at) > 127;
    const double value = masked ? 0.5 * reference::get(a.original(), at) : reference::get(b.original(), at);
    return reference::exactly(reference::stored(value, ElementType::i16));
  });
}

TEST_CASE("map saturates an integer result, in place") {
  const GuardedImage image = row_of(ElementType::i32, {3, -4, 50000, -50000, 46340});
  kopix::map(Exec(), image.view().as<std::int32_t>(), image.view().as<std::int32_t>(), Square{});
  CHECK(image.values() == Values{9, -16, 2147483647, -2147483648, 2147395600});
}

TEST_SUITE_END();

}  // namespace testing
