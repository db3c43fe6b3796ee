// Makes a master dark, measures a stack without its bad pixels, and sums the stack without its drift.

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <iostream>

#include <kopix/kopix.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  const kopix::Shape frame{.rows = 64, .cols = 64};
  const kopix::Image<std::uint16_t> darks("darks", {9, 64, 64});
  const kopix::Image<std::uint16_t> raw("raw", {4, 64, 64});
  const kopix::Image<std::uint8_t> bad("bad", frame);
  const kopix::Image<float> dark("dark", frame);
  const kopix::Image<float> bias("bias", frame);
  const kopix::Image<float> flat("flat", frame);
  const kopix::Image<float> clean("clean", raw.shape());
  const kopix::Image<float> aligned("aligned", raw.shape());
  const kopix::Image<float> sum("sum", frame);
  // The darks were exposed five times as long as the raw frames.
  kopix::fill(exec, bias, 90);
  kopix::fill(exec, darks, 140);
  kopix::fill(exec, flat, 20'000);
  kopix::fill(exec, raw, 100);
  kopix::fill(exec, bad, 0);
  // A cosmic ray, a stuck pixel, and a square that drifts.
  kopix::fill(exec, darks.frame(3).roi(5, 5, 1, 1), 60'000);
  kopix::fill(exec, raw.roi(50, 9, 1, 1), 65'535);
  kopix::fill(exec, bad.roi(50, 9, 1, 1), 1);
  for (std::int64_t n = 0; n < raw.frames(); ++n)
    kopix::fill(exec, raw.frame(n).roi(28 + n, 30 - 2 * n, 2, 2), 350);

  const kopix::StackStatistics found = kopix::statistics(exec, kopix::masked(raw, bad));
  std::cout << "the brightest good pixel has " << found.total.max << " counts\n";

  kopix::combine(exec, darks, dark, {.method = kopix::Combination::median});
  const kopix::CalibrationPlan calibration(
      exec, {.bias = bias, .dark = dark, .dark_scale = 0.2, .master_flat = flat});
  kopix::correct(exec, raw, clean, calibration);
  kopix::repair(exec, clean, bad, clean);

  const kopix::RegistrationPlan plan(exec, clean.frame(0), clean.frames());
  const Kokkos::View<kopix::Shift*> shifts("shifts", clean.frames());
  kopix::find_shifts(exec, clean, shifts, plan);
  kopix::shift(exec, clean, shifts, aligned);

  kopix::combine(exec, aligned, sum, {.method = kopix::Combination::sum});
  const double peak = kopix::statistics(exec, sum).total.max;
  std::cout << "the aligned sum peaks at " << peak << '\n';
  return found.total.max == 350 && std::abs(peak - 1000) < 10 ? 0 : 1;
}
