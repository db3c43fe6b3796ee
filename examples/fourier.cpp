// Finds the ripple in a stack of frames, and filters it out.

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <iostream>

#include <kopix/kopix.hpp>
#include <kopix/transfer_function.hpp>

/// Removes one horizontal frequency.
struct Notch {
  double frequency;
  KOKKOS_FUNCTION float operator()(double /*vertical*/, double horizontal) const {
    return Kokkos::abs(Kokkos::abs(horizontal) - frequency) < 0.01 ? 0.0F : 1.0F;
  }
};

namespace {

float first_pixel(const Kokkos::DefaultExecutionSpace& exec, const kopix::ImageView<float>& image) {
  float pixel = 0;
  kopix::download(exec, image.frame(0).roi(0, 0, 1, 1),
                  kopix::ImageView<float, Kokkos::HostSpace>(&pixel, {.rows = 1, .cols = 1}));
  exec.fence();
  return pixel;
}

bool removes_the_ripple(const Kokkos::DefaultExecutionSpace& exec) {
  const kopix::Image<std::uint16_t> raw("raw", {.frames = 4, .rows = 90, .cols = 120});
  const kopix::Image<float> clean("clean", raw.shape());
  kopix::fill(exec, raw, 100);
  kopix::fill(exec, raw.stepped(1, 2), 120);

  const kopix::FftPlan plan(exec, raw.shape(), raw.type());
  const kopix::Image<Kokkos::complex<float>> spectra("spectra", plan.spectrum_shape());
  kopix::rfft(exec, raw, spectra, plan);

  const kopix::Image<float> gain("gain", spectra.frame(0).shape());
  kopix::tabulate_transfer(exec, gain, raw.shape(), Notch{0.5});
  kopix::fourier_filter(exec, raw, gain, clean, plan);

  const float ripple = first_pixel(exec, spectra.real().roi(0, 60, 1, 1)) / (90 * 120);
  return std::abs(ripple - 10) < 1e-3F && std::abs(first_pixel(exec, clean) - 110) < 1e-3F;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const bool right = removes_the_ripple(Kokkos::DefaultExecutionSpace());
  std::cout << (right ? "the ripple was found and removed\n" : "a pixel is wrong\n");
  return right ? 0 : 1;
}
