// A 3D heat-equation solver whose own stencil runs through kopix. It prints that stencil's speed beside the
// best of several MDRangePolicy tilings, and makes an 8-bit preview of one slice where the field lies.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <iostream>
#include <utility>

#include <kopix/kopix.hpp>
#include <kopix/stencil.hpp>

struct Diffusion {
  double rate;

  KOKKOS_FUNCTION double operator()(const kopix::Neighbourhood3D<double, 1>& u) const {
    const double round_it = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1);
    return u(0, 0, 0) + rate * (round_it - 6 * u(0, 0, 0));
  }
};

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;
using Policy = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>>;

constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
constexpr int cells = on_host ? 64 : 384;
/// The stencil needs one. The preview's Gaussian of sigma 1 reaches this deep.
constexpr int ghosts = 4;
constexpr int side = cells + 2 * ghosts;
constexpr int steps = 40;
constexpr double rate = 0.125;
constexpr double wall_temperature = 100.0;

auto inside_of(const Field& field) {
  const std::pair inside{ghosts, side - ghosts};
  return Kokkos::subview(field, inside, inside, inside);
}

void diffuse(const Exec& exec, const Field& now, const Field& next) {
  const kopix::StencilOptions options{.origin = kopix::Origin{ghosts, ghosts, ghosts}};
  kopix::stencil_3d<1>(exec, now, inside_of(next), Diffusion{rate}, options);
}

void diffuse_by_tiles(const Exec& exec, const Field& now, const Field& next, const Policy::tile_type& tile) {
  const Policy inside(exec, {ghosts, ghosts, ghosts}, {side - ghosts, side - ghosts, side - ghosts}, tile);
  Kokkos::parallel_for(
      "diffuse", inside, KOKKOS_LAMBDA(int i, int j, int k) {
        const double round_it = now(i - 1, j, k) + now(i + 1, j, k) + now(i, j - 1, k) + now(i, j + 1, k) +
                                now(i, j, k - 1) + now(i, j, k + 1);
        next(i, j, k) = now(i, j, k) + rate * (round_it - 6 * now(i, j, k));
      });
}

/// A cold block between hot walls, which the ghost cells hold.
Field cold_block(const Exec& exec) {
  Field field("temperature", side, side, side);
  Kokkos::deep_copy(exec, field, wall_temperature);
  Kokkos::deep_copy(exec, inside_of(field), 0.0);
  return field;
}

struct Solution {
  Field field;
  /// Each cell is read once and written once in a step.
  double gigabytes_per_second;
};

template <class Step>
Solution solve(const Exec& exec, const Step& step) {
  Field field = cold_block(exec);
  Field next = cold_block(exec);
  // A kernel's first launch is slow.
  step(field, next);
  exec.fence();
  const Kokkos::Timer timer;
  for (int done = 0; done < steps; ++done) {
    step(field, next);
    std::swap(field, next);
  }
  exec.fence();
  return {field, 2e-9 * sizeof(double) * cells * cells * cells * steps / timer.seconds()};
}

Solution solve_with_best_tile(const Exec& exec) {
  Solution best{{}, 0};
  const Policy::tile_type tiles[] = {{32, 4, 2}, {32, 8, 2},  {64, 2, 2},
                                     {64, 4, 1}, {128, 2, 1}, {128, 2, 2}};
  for (Policy::tile_type tile : tiles) {
    // The long side lies along memory.
    if (on_host) std::swap(tile[0], tile[2]);
    const Solution tried =
        solve(exec, [&](const Field& now, const Field& next) { diffuse_by_tiles(exec, now, next, tile); });
    if (tried.gigabytes_per_second > best.gigabytes_per_second) best = tried;
  }
  return best;
}

double largest_difference(const Exec& exec, const Field& one, const Field& other) {
  double largest = 0;
  Kokkos::parallel_reduce(
      "compare", Kokkos::RangePolicy<Exec>(exec, 0, one.size()),
      KOKKOS_LAMBDA(std::int64_t cell, double& most) {
        most = Kokkos::max(most, Kokkos::abs(one.data()[cell] - other.data()[cell]));
      },
      Kokkos::Max<double>(largest));
  return largest;
}

Kokkos::View<std::uint8_t**> preview_of(const Exec& exec, const Field& field) {
  const Kokkos::View<double**> smooth("smooth", cells, cells);
  Kokkos::View<std::uint8_t**> preview("preview", cells, cells);
  const auto slice = Kokkos::subview(field, Kokkos::ALL, side / 2, Kokkos::ALL);
  kopix::gaussian(exec, slice, smooth, {.sigma = 1.0, .origin = kopix::Origin{ghosts, ghosts}});
  kopix::convert(exec, smooth, preview, {.scale = 255 / wall_temperature});
  exec.fence();
  return preview;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  const Solution own = solve(exec, [&](const Field& now, const Field& next) { diffuse(exec, now, next); });
  const Solution tiled = solve_with_best_tile(exec);
  const double difference = largest_difference(exec, own.field, tiled.field);
  std::cout << steps << " steps of " << cells << "^3 cells: kopix " << own.gigabytes_per_second
            << " GB/s, the best MDRangePolicy " << tiled.gigabytes_per_second
            << " GB/s; the fields differ by " << difference << '\n';

  const auto pixels = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), preview_of(exec, own.field));
  const int edge = pixels(0, cells / 2);
  const int middle = pixels(cells / 2, cells / 2);
  std::cout << "preview: " << edge << " at the wall, " << middle << " in the middle\n";
  return difference < 1e-10 && middle == 0 && edge > 170 && edge < 255 ? 0 : 1;
}
