// Sizes that take several passes, or have large prime factors, against FFTW.

#include <fftw3.h>

#include "signals.hpp"

namespace testing {
namespace {

using enum ElementType;

Signal fftw_transform(const Signal& signal) {
  std::vector<std::complex<double>> values(signal.values.begin(), signal.values.end());
  auto* const data = reinterpret_cast<fftw_complex*>(values.data());
  const std::unique_ptr<fftw_plan_s, void (*)(fftw_plan)> plan(
      fftw_plan_dft_2d(static_cast<int>(signal.shape.rows), static_cast<int>(signal.shape.cols), data, data,
                       FFTW_FORWARD, FFTW_ESTIMATE),
      fftw_destroy_plan);
  fftw_execute(plan.get());
  Signal spectrum(signal.shape);
  spectrum.values.assign(values.begin(), values.end());
  return spectrum;
}

/// There and back, and through a filter that moves the signal one pixel down and one to the right.
void check_against_fftw(const Shape& shape, ElementType type, Layout layout) {
  Random random(1);
  const Signal signal = random_signal(random, shape, type);
  const Shape spectrum_shape = is_complex(type) ? shape : kopix::half_spectrum_shape(shape);
  const GuardedSignal data(type, signal, {layout});
  const GuardedSignal spectrum(complex_type(type), GuardedSignal::stale(spectrum_shape), {layout});
  const GuardedSignal back(type, GuardedSignal::stale(shape), {layout});
  const kopix::FftPlan plan(Exec(), shape, type);
  INFO(data);
  if (is_complex(type)) {
    kopix::fft(Exec(), data.view(), spectrum.view(), plan);
    kopix::ifft(Exec(), spectrum.view(), back.view(), plan);
  } else {
    kopix::rfft(Exec(), data.view(), spectrum.view(), plan);
    kopix::irfft(Exec(), spectrum.view(), back.view(), plan);
  }
  CHECK(relative_error(spectrum.signal(), fftw_transform(signal)) < tolerance(type));
  CHECK(relative_error(back.signal(), signal) < tolerance(type));

  Signal step(shape);
  step[{0, 1 % shape.rows, 1 % shape.cols}] = 1;
  const GuardedSignal transfer(complex_type(type), fftw_transform(step).cropped(spectrum_shape), {layout});
  kopix::fourier_filter(Exec(), data.view(), transfer.view(), data.view(), plan);
  const Signal moved = Signal::of(shape, [&](const Position& at) {
    return signal[{0, (at.row + shape.rows - 1) % shape.rows, (at.col + shape.cols - 1) % shape.cols}];
  });
  CHECK(relative_error(data.signal(), moved) < tolerance(type));
}

}  // namespace

TEST_SUITE_BEGIN("fft large");

TEST_CASE("long and prime lines, along each axis") {
  // Smooth; two primes with steps of their own; a prime for a tile; a large prime factor; primes for several
  // passes.
  for (const std::int64_t length : {2048, 5005, 5400, 8192, 30030, 37 * 41, 83 * 89, 1021, 1392, 2039,
                                    2 * 2579, 16 * 509, 2801, 2819, 10007}) {
    for (const Shape& shape : {Shape{1, 3, length}, Shape{1, length, 4}}) {
      for (const ElementType type : {c64, f32, c128, f64}) {
        for (const Layout layout : {Layout::dense, Layout::column_major})
          check_against_fftw(shape, type, layout);
      }
    }
  }
}

TEST_CASE("lines of a million points") {
  check_against_fftw({1, 1, 1 << 20}, c64, Layout::dense);
  check_against_fftw({1, 1 << 20, 1}, f64, Layout::dense);
  check_against_fftw({1, 1, 1'048'583}, f32, Layout::dense);
}

TEST_CASE("frames as detectors and cameras make them") {
  check_against_fftw({1, 1024, 1024}, c64, Layout::dense);
  check_against_fftw({1, 1080, 1920}, f32, Layout::odd_pitch);
  check_against_fftw({1, 509, 509}, c128, Layout::dense);
  check_against_fftw({1, 2167, 207}, f32, Layout::dense);
  check_against_fftw({1, 197, 2070}, f32, Layout::dense);
  check_against_fftw({1, 1700, 74}, c64, Layout::dense);
  check_against_fftw({1, 1480, 62}, f64, Layout::dense);
  check_against_fftw({1, 600, 1000}, f32, Layout::column_major);
}

TEST_SUITE_END();

}  // namespace testing
