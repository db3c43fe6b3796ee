#include <string>
#include <utility>

#include <kopix/stencil.hpp>

#include "placed.hpp"
#include "reference_neighbourhoods.hpp"
#include "reference_windows.hpp"
#include "windows.hpp"

namespace bench {

// These two are written as a user would, and go through the public interface.

struct SobelMagnitude {
  KOKKOS_FUNCTION float operator()(const kopix::Neighbourhood2D<float, 1>& u) const {
    const float across = (u(-1, 1) - u(-1, -1)) + 2 * (u(0, 1) - u(0, -1)) + (u(1, 1) - u(1, -1));
    const float down = (u(1, -1) - u(-1, -1)) + 2 * (u(1, 0) - u(-1, 0)) + (u(1, 1) - u(-1, 1));
    return Kokkos::sqrt(across * across + down * down);
  }
};

struct Laplacian {
  KOKKOS_FUNCTION double operator()(const kopix::Neighbourhood3D<double, 1>& u) const {
    return (u(-1, 0, 0) + u(1, 0, 0)) + (u(0, -1, 0) + u(0, 1, 0)) + (u(0, 0, -1) + u(0, 0, 1)) -
           6 * u(0, 0, 0);
  }
};

/// Fills a map with the positions of an affine one.
struct Positions {
  kopix::ImageView<float> map;
  kopix::AffineMap affine;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    for (int axis = 0; axis < 2; ++axis) map(0, row, col, axis) = along(affine, axis, row, col);
  }

  /// With explicit fused products, the host's check gets the same float as the device.
  KOKKOS_FUNCTION static float along(const kopix::AffineMap& affine, int axis, double row, double col) {
    return static_cast<float>(Kokkos::fma(affine.matrix[axis][0], row,
                                          Kokkos::fma(affine.matrix[axis][1], col, affine.offset[axis])));
  }
};

/// Puts noise on a slope. The least pixel of a large window of plain noise is always 0, and would prove
/// nothing.
struct AddSlope {
  kopix::ImageView<std::uint8_t> image;

  KOKKOS_FUNCTION void operator()(int row, int col) const {
    image(row, col) = image(row, col) / 4 + (row + col) / 4 % 190;
  }
};

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using kopix::Shape;
using reference::Position;

Shape square() {
  return on_gpu() ? Shape{1, 8192, 8192} : Shape{1, 2048, 2048};
}

Shape cube(std::int64_t ghosts = 0) {
  const std::int64_t side = (on_gpu() ? 512 : 128) + 2 * ghosts;
  return {side, side, side};
}

template <class Functor>
void for_each_pixel(const Shape& shape, const Functor& functor) {
  Kokkos::parallel_for("bench::pixels",
                       Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {shape.rows, shape.cols}), functor);
}

template <class T>
Placed<T> volume(const Shape& shape, bool left) {
  Placed<T> memory = dense<T>(shape);
  if (left)
    memory.view = {memory.view.data(), shape, kopix::Strides{1, shape.frames, shape.frames * shape.rows, 1}};
  return memory;
}

/// `run` gets the two views, and `window` is how many pixels `expected` reads.
template <class T, class Run, class Expected>
Job window_job(const Placed<T>& source, const Placed<T>& destination, std::int64_t window, const Run& run,
               const Expected& expected) {
  return {.operation = Operation::other,
          .sources = {randomised(source.view)},
          .destination = randomised(destination.view),
          .call = [=] { run(source.view, destination.view); },
          .expected = expected,
          .window = window};
}

Job correlate_job(int side) {
  std::vector<double> weights(static_cast<std::size_t>(side) * side);
  for (int place = 0; place < side * side; ++place)
    weights[place] = (1 + place * 7 % 11) / (6.0 * side * side);
  const kopix::KernelOptions options{{Shape{1, side, side}, weights}};
  Job job = window_job(
      whole<float>(square()), whole<float>(square()), std::ssize(weights),
      [=, exec = Exec()](const auto& from, const auto& to) { kopix::correlate(exec, from, to, options); },
      [=](const Region& from, const Position& at) {
        return reference::correlate(from, from.type, options, false, at);
      });
#ifdef KOPIX_WITH_NPP
  job.peer = npp_correlate(job, options.weights);
#endif
  return job;
}

Job gradient_job() {
  return window_job(
      whole<float>(square()), whole<float>(square()), 18,
      [exec = Exec()](const auto& from, const auto& to) {
        kopix::stencil_2d<1>(exec, from, to, SobelMagnitude{});
      },
      [](const Region& from, const Position& at) { return reference::gradient(from, from.type, {}, at); });
}

Job erode_job(int side) {
  const kopix::MorphologyOptions options{side};
  const auto source = whole<std::uint8_t>(square());
  Job job = window_job(
      source, whole<std::uint8_t>(square()), std::int64_t{side} * side,
      [=, exec = Exec()](const auto& from, const auto& to) { kopix::erode(exec, from, to, options); },
      [=](const Region& from, const Position& at) {
        return reference::exactly(reference::extreme(from, options, false, at));
      });
  for_each_pixel(square(), AddSlope{source.view});
#ifdef KOPIX_WITH_NPP
  job.peer = npp_erode(job, side);
#endif
  return job;
}

kopix::AffineMap small_turn() {
  return kopix::rotation(square(), square(), 10);
}

Job warp_job(std::int64_t order) {
  const kopix::WarpOptions options{order};
  const kopix::WarpPlan plan(Exec(), square(), ElementType::f32, options);
  const kopix::AffineMap turn = small_turn();
  Job job = window_job(
      whole<float>(square()), whole<float>(square()), order == 3 ? 4000 : 4,
      [=, exec = Exec()](const auto& from, const auto& to) { kopix::warp(exec, from, turn, to, plan); },
      [=](const Region& from, const Position& at) {
        return reference::warp(from, from.type, turn, options, at);
      });
#ifdef KOPIX_WITH_NPP
  if (order == 1) job.peer = npp_warp(job, turn);
#endif
  return job;
}

Job remap_job() {
  const kopix::AffineMap turn = small_turn();
  const auto map = whole<float>({1, square().rows, square().cols, 2}, kopix::Channels::planar);
  for_each_pixel(square(), Positions{map.view, turn});
  Job job = window_job(
      whole<float>(square()), whole<float>(square()), 4,
      [=, exec = Exec()](const auto& from, const auto& to) { kopix::remap(exec, from, map.view, to); },
      [=](const Region& from, const Position& at) {
        const auto position = [&](int axis) {
          return Positions::along(turn, axis, static_cast<double>(at.row), static_cast<double>(at.col));
        };
        return reference::sample(from, from.type, {}, position(0), position(1), at);
      });
  job.sources.push_back(region_of(map.view));
#ifdef KOPIX_WITH_NPP
  job.peer = npp_warp(job, turn);
#endif
  return job;
}

Job gaussian_job(double sigma, bool left) {
  const kopix::GaussianOptions options{.sigma = sigma, .depth = sigma};
  const kopix::FilterOptions taps = kopix::as_filter(options);
  const std::int64_t side = std::ssize(taps.depth.values());
  return window_job(
      volume<float>(cube(), left), volume<float>(cube(), left), side * side * side,
      [=, exec = Exec()](const auto& from, const auto& to) { kopix::gaussian(exec, from, to, options); },
      [=](const Region& from, const Position& at) { return reference::filter(from, from.type, taps, at); });
}

/// From one field with ghost cells to the inside of another, as in a solver.
Job laplace_job() {
  const kopix::Origin inside{1, 1, 1};
  Placed<double> next = volume<double>(cube(1), true);
  next.view = next.view.roi(1, 1, cube().rows, cube().cols).frame_range(1, cube().frames);
  const kopix::StencilOptions options{.origin = inside};
  const kopix::DerivativeOptions alike{.volume = true, .origin = inside};
  return window_job(
      volume<double>(cube(1), true), next, 27,
      [=, exec = Exec()](const auto& from, const auto& to) {
        kopix::stencil_3d<1>(exec, from, to, Laplacian{}, options);
      },
      [=](const Region& from, const Position& at) { return reference::laplace(from, from.type, alike, at); });
}

Job median_job() {
  const kopix::MedianOptions options{.depth = 3};
  return window_job(
      volume<float>(cube(), false), volume<float>(cube(), false), 27,
      [=, exec = Exec()](const auto& from, const auto& to) { kopix::median(exec, from, to, options); },
      [=](const Region& from, const Position& at) {
        return reference::median(from, from.type, options, {}, at);
      });
}

}  // namespace

std::vector<Case> window_cases() {
  std::vector<Case> cases{
      {"gradient_f32", gradient_job},
      {"warp_linear_f32", [] { return warp_job(1); }},
      {"warp_spline_f32", [] { return warp_job(3); }},
      {"remap_linear_f32", remap_job},
      {"gaussian_volume_sigma1", [] { return gaussian_job(1, false); }},
      {"gaussian_volume_sigma1_left", [] { return gaussian_job(1, true); }},
      {"gaussian_volume_sigma2", [] { return gaussian_job(2, false); }},
      {"laplace_volume_f64", laplace_job},
      {"median3_volume_f32", median_job},
  };
  for (const int side : {3, 5, 7, 11})
    cases.push_back({"correlate" + std::to_string(side) + "_f32", [=] { return correlate_job(side); }});
  for (const int side : {3, 15, 51})
    cases.push_back({"erode" + std::to_string(side) + "_u8", [=] { return erode_job(side); }});
  return cases;
}

}  // namespace bench
