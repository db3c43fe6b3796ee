// Marks the pixels that stand out from a smooth background, with a functor of the application's own.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <iostream>

#include <kopix/kopix.hpp>
#include <kopix/map.hpp>

struct StandsOut {
  float sigmas;

  KOKKOS_FUNCTION std::uint8_t operator()(std::uint16_t counts, float background) const {
    return static_cast<float>(counts) > background + sigmas * Kokkos::sqrt(background) ? 255 : 0;
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  const kopix::Image<std::uint16_t> sky("sky", {.rows = 200, .cols = 300});
  const kopix::Image<float> background("background", sky.shape());
  const Kokkos::View<std::uint8_t**> mask("mask", sky.rows(), sky.cols());
  kopix::fill(exec, sky, 400);
  kopix::fill(exec, sky.roi(50, 70, 2, 3), 900);

  const kopix::FilterPlan plan(exec, sky.shape(), kopix::as_filter(kopix::GaussianOptions{.sigma = 20}));
  kopix::filter(exec, sky, background, plan);
  kopix::map(exec, sky, background, mask, StandsOut{.sigmas = 5});

  const auto marks = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), mask);
  int marked = 0;
  for (std::size_t pixel = 0; pixel < marks.size(); ++pixel) marked += marks.data()[pixel] / 255;
  std::cout << marked << " pixels stand out\n";
  return marked == 2 * 3 && marks(51, 72) == 255 ? 0 : 1;
}
