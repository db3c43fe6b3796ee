// A heat-equation solver that makes an 8-bit preview of one slice where the field lies, with no copy.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <iostream>
#include <utility>

#include <kopix/kopix.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;

constexpr int cells = 48;
/// As deep as a Gaussian of sigma 1 reaches.
constexpr int ghosts = 4;
constexpr int side = cells + 2 * ghosts;
constexpr double wall_temperature = 100.0;

void diffuse(const Exec& exec, const Field& now, const Field& next) {
  const Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>> interior(exec, {ghosts, ghosts, ghosts},
                                                              {side - ghosts, side - ghosts, side - ghosts});
  Kokkos::parallel_for(
      "diffuse", interior, KOKKOS_LAMBDA(int i, int j, int k) {
        const double round_it = now(i - 1, j, k) + now(i + 1, j, k) + now(i, j - 1, k) + now(i, j + 1, k) +
                                now(i, j, k - 1) + now(i, j, k + 1);
        next(i, j, k) = now(i, j, k) + 0.125 * (round_it - 6 * now(i, j, k));
      });
}

/// A cold block between hot walls, which the ghost cells hold.
Field cold_block(const Exec& exec) {
  Field field("temperature", side, side, side);
  const std::pair inside{ghosts, side - ghosts};
  Kokkos::deep_copy(exec, field, wall_temperature);
  Kokkos::deep_copy(exec, Kokkos::subview(field, inside, inside, inside), 0.0);
  return field;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Field field = cold_block(exec);
  Field next = cold_block(exec);
  const Kokkos::View<double**> smooth("smooth", cells, cells);
  const Kokkos::View<std::uint8_t**> preview("preview", cells, cells);

  for (int step = 0; step < 40; ++step) {
    diffuse(exec, field, next);
    std::swap(field, next);

    const auto slice = Kokkos::subview(field, Kokkos::ALL, side / 2, Kokkos::ALL);
    kopix::gaussian(exec, slice, smooth, {.sigma = 1.0, .origin = kopix::Origin{ghosts, ghosts}});
    kopix::convert(exec, smooth, preview, {.scale = 255 / wall_temperature});
  }

  // Without the hot ghost cells, a blur would darken the edge.
  const auto pixels = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), preview);
  const auto temperatures = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), field);
  const int edge = pixels(0, cells / 2);
  const int middle = pixels(cells / 2, cells / 2);
  const double unblurred_edge = temperatures(ghosts, side / 2, side / 2) * 255 / wall_temperature;
  std::cout << "preview: " << edge << " at the wall (" << unblurred_edge << " unblurred), " << middle
            << " in the middle\n";
  return middle == 0 && edge > unblurred_edge - 5 && edge < 255 ? 0 : 1;
}
