#include <kopix/stencil.hpp>

#include "window_cases.hpp"

namespace testing {

/// No two neighbours share a weight, so a swapped or mirrored axis shows.
KOKKOS_INLINE_FUNCTION int weight_at(int frame, int row, int col) {
  return 100 + 49 * frame + 7 * row + col;
}

template <int Radius>
struct WeightedSquare {
  template <class Square>
  KOKKOS_FUNCTION double operator()(const Square& u) const {
    double sum = 0;
    for (int row = -Radius; row <= Radius; ++row) {
      for (int col = -Radius; col <= Radius; ++col) sum += 1.0 * weight_at(0, row, col) * u(row, col);
    }
    return sum;
  }
};

struct WeightedCube {
  template <class Cube>
  KOKKOS_FUNCTION double operator()(const Cube& u) const {
    double sum = 0;
    for (int place = 0; place < 27; ++place) {
      const int frame = place / 9 - 1;
      const int row = place / 3 % 3 - 1;
      const int col = place % 3 - 1;
      sum += 1.0 * weight_at(frame, row, col) * u(frame, row, col);
    }
    return sum;
  }
};

/// Takes a neighbour that the data choose, and adds the pixel's place.
struct Upwind {
  KOKKOS_FUNCTION double operator()(const kopix::Neighbourhood3D<double, 2>& field,
                                    const kopix::Neighbourhood3D<std::int16_t, 2>& wind) const {
    const int step = wind(0, 0, 1) % 3;
    const kopix::Position at = field.position();
    return field(step, -step, 0) + static_cast<double>(10000 * at.frame + 100 * at.row + at.col);
  }
};

struct IsEdge {
  KOKKOS_FUNCTION bool operator()(const kopix::Neighbourhood2D<bool, 1>& mask) const {
    return mask(0, 0) && !mask(0, 1);
  }
};

namespace {

using enum kopix::ElementType;

/// Runs a functor from T to T, and compares it with the kernel of its weights.
template <class T, bool IsVolume, int Radius>
void check_weighted(Random& random, int round) {
  // An even round keeps the type.
  const WindowCase drawn(random, 2 * round, IsVolume ? volume_for(random, round) : frames_for(random, round),
                         kopix::element_type_of<T>);
  const auto options = drawn.with_border(kopix::StencilOptions{}, 7);
  const auto source = drawn.source.view().as<T>();
  const auto destination = drawn.destination.view().as<T>();
  if constexpr (IsVolume) {
    kopix::stencil_3d<Radius>(Exec(), source, destination, WeightedCube{}, options);
  } else {
    kopix::stencil_2d<Radius>(Exec(), source, destination, WeightedSquare<Radius>{}, options);
  }
  const Shape window{IsVolume ? 3 : 1, 2 * Radius + 1, 2 * Radius + 1};
  Values weights;
  reference::for_each_position(window, [&](const Position& at) {
    weights.push_back(weight_at(static_cast<int>(at.frame - window.frames / 2),
                                static_cast<int>(at.row) - Radius, static_cast<int>(at.col) - Radius));
  });
  const auto kernel = drawn.with_border(kopix::KernelOptions{{window, weights}}, 7);
  INFO(drawn, ", window ", window);
  drawn.destination.check([&](const Position& at) {
    return reference::correlate(drawn.source.original(), drawn.to, kernel, false, at);
  });
}

}  // namespace

TEST_SUITE_BEGIN("stencil");

PROPERTY("a functor sees each neighbour in its place, in any layout", 211, 100) {
  check_weighted<float, false, 1>(random, round);
  check_weighted<double, false, 2>(random, round);
  check_weighted<float, true, 1>(random, round);
}

PROPERTY("a functor takes several sources, offsets that vary, and its position", 212, 60) {
  const WindowCase drawn(random, 2 * round, volume_for(random, round), f64);
  const GuardedImage wind(i16, drawn.source.view().shape(), random.placement(), random);
  kopix::stencil_3d<2>(Exec(), drawn.source.view().as<double>(), wind.view().as<std::int16_t>(),
                       drawn.destination.view().as<double>(), Upwind{},
                       drawn.with_border(kopix::StencilOptions{}, 5));
  INFO(drawn, ", wind ", wind);
  drawn.destination.check([&](const Position& at) {
    const auto near = [&](const GuardedImage& image, const Position& offset) {
      return reference::neighbour(image.original(), reference::under(at, drawn.origin), offset, drawn.border,
                                  5);
    };
    const int step = static_cast<int>(near(wind, {0, 0, 1})) % 3;
    return reference::exactly(near(drawn.source, {step, -step, 0}) +
                              static_cast<double>(10000 * at.frame + 100 * at.row + at.col));
  });
}

TEST_CASE("Views of bool go in and come out") {
  const Kokkos::View<bool**> mask("mask", 2, 4);
  const Kokkos::View<bool**> edges("edges", 2, 4);
  kopix::fill(Exec(), kopix::image(mask).roi(1, 1, 1, 2), 1);
  kopix::stencil_2d<1>(Exec(), mask, edges, IsEdge{});
  const GuardedImage shown(u8, {1, 2, 4});
  kopix::convert(Exec(), edges, shown.view());
  CHECK(shown.values() == Values{0, 0, 0, 0, 0, 0, 1, 0});
  CHECK_REFUSED(kopix::stencil_2d<1>(Exec(), mask, mask, IsEdge{}), "cannot run in place");
  CHECK_REFUSED(
      kopix::stencil_2d<1>(Exec(), mask, edges, IsEdge{}, kopix::StencilOptions{Border::constant, 0.5}),
      "border_value is 0.5");
}

TEST_SUITE_END();

}  // namespace testing
