#include <string>
#include <utility>

#include "fourier.hpp"
#include "placed.hpp"

namespace bench {

/// The direct sum across the frames for their last frequency, which leaves a 2D transform to check.
struct LastFrequency {
  const Kokkos::complex<float>* points;
  Kokkos::complex<float>* sums;
  std::int64_t frames;
  std::int64_t frame_points;

  KOKKOS_FUNCTION void operator()(std::int64_t point) const {
    Kokkos::complex<double> sum;
    for (std::int64_t frame = 0; frame < frames; ++frame) {
      const double angle = 2 * Kokkos::numbers::pi * static_cast<double>(frame) / static_cast<double>(frames);
      sum += Kokkos::polar(1.0, angle) * Kokkos::complex<double>(points[frame * frame_points + point]);
    }
    sums[point] = Kokkos::complex<float>(sum);
  }
};

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Kind = FourierJob::Kind;
using kopix::Shape;
using kopix::detail::Planes;
using kopix::detail::planes_of;

Peer library_peer([[maybe_unused]] const FourierJob& job) {
#if defined(KOPIX_WITH_CUFFT)
  return cufft_peer(job);
#elif defined(KOPIX_WITH_FFTW)
  if (!on_gpu() && job.kind == Kind::complex && !job.in_double) return fftw_peer(job, host_threads());
  return {};
#else
  return {};
#endif
}

Job transform_job(const FourierJob& job, const Planes& signal, const Planes& spectrum, Call call) {
  for (const Region& part : signal.present()) randomise(part, -1, 1);
  Job made{.sources = {signal.present().begin(), signal.present().end()},
           .destination = spectrum.real(),
           .call = std::move(call),
           .peer = library_peer(job),
           .check = [=] { check_spectrum(signal, spectrum); }};
  made.sources.push_back(spectrum.imag());
  return made;
}

template <class Signal, class Real>
Job forward_job(const Shape& shape, bool left = false) {
  constexpr bool real = std::is_same_v<Signal, Real>;
  const kopix::FftPlan plan(Exec(), shape, kopix::element_type_of<Signal>);
  const auto image = [&]<class T>(T /*zero*/, const Shape& of) {
    return left ? dense<T>({of.frames, of.cols, of.rows}).transposed() : dense<T>(of);
  };
  const auto signal = image(Signal{}, shape);
  const auto spectrum = image(Kokkos::complex<Real>{}, plan.spectrum_shape());
  return transform_job({real ? Kind::to_half : Kind::complex, shape, sizeof(Real) == 8},
                       planes_of(region_of(signal.view)), planes_of(region_of(spectrum.view)),
                       [=, exec = Exec()] {
                         real ? kopix::rfft(exec, signal.view, spectrum.view, plan)
                              : kopix::fft(exec, signal.view, spectrum.view, plan);
                       });
}

Job inverse_job(const Shape& shape) {
  const kopix::FftPlan plan(Exec(), shape, ElementType::f32);
  const auto signal = dense<float>(shape);
  const auto spectrum = dense<Kokkos::complex<float>>(plan.spectrum_shape());
  Job job = transform_job({Kind::from_half, shape}, planes_of(region_of(signal.view)),
                          planes_of(region_of(spectrum.view)),
                          [=] { kopix::irfft(Exec(), spectrum.view, signal.view, plan); });
  kopix::rfft(Exec(), signal.view, spectrum.view, plan);
  kopix::fill(Exec(), signal.view, 0);
  return job;
}

/// Both planes, one after the other.
template <class Space = Exec::memory_space>
struct SplitFrames {
  Placed<float, Space> both;

  explicit SplitFrames(const Shape& shape)
      : both(dense<float, Space>({2 * shape.frames, shape.rows, shape.cols})) {}

  [[nodiscard]] auto split() const {
    const std::int64_t frames = both.view.frames() / 2;
    return kopix::split_complex(both.view.frame_range(0, frames), both.view.frame_range(frames, frames));
  }
  [[nodiscard]] Planes planes() const { return planes_of(region_of(split().real), region_of(split().imag)); }
};

Job split_job(const Shape& shape) {
  const SplitFrames<> signal(shape);
  const SplitFrames<> spectrum(shape);
  return transform_job({Kind::split, shape}, signal.planes(), spectrum.planes(),
                       [=, plan = kopix::FftPlan(Exec(), shape, ElementType::c64)] {
                         kopix::fft(Exec(), signal.split(), spectrum.split(), plan);
                       });
}

/// From pinned memory and back, with a wait for each result.
Job host_job(const Shape& shape) {
  const SplitFrames<Kokkos::SharedHostPinnedSpace> signal(shape);
  const SplitFrames<Kokkos::SharedHostPinnedSpace> spectrum(shape);
  const SplitFrames<> device(shape);
  Job job = transform_job({Kind::split, shape}, signal.planes(), spectrum.planes(),
                          [=, exec = Exec(), plan = kopix::FftPlan(Exec(), shape, ElementType::c64)] {
                            kopix::upload(exec, signal.both.view, device.both.view);
                            kopix::fft(exec, device.split(), device.split(), plan);
                            kopix::download(exec, device.both.view, spectrum.both.view);
                            exec.fence();
                          });
  job.peer = {};
#ifdef KOPIX_WITH_FFTW
  job.peer = fftw_peer({Kind::split, shape}, 1);
  job.peer.name += " on one core";
#endif
  return job;
}

Job filter_job(const Shape& shape) {
  const kopix::FftPlan plan(Exec(), shape, ElementType::u16);
  const auto raw = dense<std::uint16_t>(shape);
  const auto result = dense<float>(shape);
  const kopix::Image<float> window("window", {1, shape.rows, shape.cols});
  kopix::hann_window(Exec(), window, {.periodic = true});
  const kopix::Image<float> gain("gain", kopix::half_spectrum_shape(window.shape()));
  kopix::copy(Exec(), window.roi(0, 0, gain.rows(), gain.cols()), gain);
  return {.sources = {randomised(raw.view)},
          .destination = region_of(result.view),
          .call = [=] { kopix::fourier_filter(Exec(), raw.view, gain, result.view, plan); },
          .peer = library_peer({Kind::filter, shape}),
          .check = [=] { check_hann_filter(region_of(raw.view), region_of(result.view), 0.05); }};
}

Job volume_job(const Shape& shape) {
  const kopix::FftPlan plan(Exec(), shape, ElementType::c64, {kopix::FftAxes::volume});
  const auto signal = dense<Kokkos::complex<float>>(shape);
  const auto spectrum = dense<Kokkos::complex<float>>(shape);
  const Planes from = planes_of(region_of(signal.view));
  const Planes to = planes_of(region_of(spectrum.view));
  Job job = transform_job({Kind::volume, shape}, from, to,
                          [=, exec = Exec()] { kopix::fft(exec, signal.view, spectrum.view, plan); });
  job.check = [=] { check_volume_spectrum(from, to); };
  return job;
}

Job complex_job(const Shape& shape) {
  return forward_job<Kokkos::complex<float>, float>(shape);
}

}  // namespace

void check_volume_spectrum(const Planes& signal, const Planes& spectrum) {
  const Shape frame{1, signal.shape().rows, signal.shape().cols};
  const auto sums = dense<Kokkos::complex<float>>(frame);
  Kokkos::parallel_for("bench::last_frequency", frame.elements(),
                       LastFrequency{reinterpret_cast<const Kokkos::complex<float>*>(signal.real().data),
                                     sums.view.data(), signal.shape().frames, frame.elements()});
  check_spectrum(planes_of(region_of(sums.view)), spectrum);
}

std::vector<Case> fourier_cases() {
  const auto stack = [](std::int64_t frames, std::int64_t rows, std::int64_t cols) {
    return Shape{on_gpu() ? frames : (frames + 7) / 8, rows, cols};
  };
  const auto squares = [=](int log2_points, std::int64_t side) {
    return stack((std::int64_t{1} << log2_points) / (side * side), side, side);
  };
  const Shape medium = stack(32, 1024, 1024);
  std::vector<Case> cases{
      {"fft_c2c_256", [=] { return complex_job(stack(512, 256, 256)); }},
      {"fft_c2c_512", [=] { return complex_job(stack(128, 512, 512)); }},
      {"fft_c2c_1024", [=] { return complex_job(medium); }},
      {"fft_c2c_1024_left", [=] { return forward_job<Kokkos::complex<float>, float>(medium, true); }},
      {"fft_c2c_1024_f64",
       [=] { return forward_job<Kokkos::complex<double>, double>(stack(16, 1024, 1024)); }},
      {"fft_c2c_2048", [=] { return complex_job(stack(8, 2048, 2048)); }},
      {"fft_c2c_4096", [=] { return complex_job(stack(2, 4096, 4096)); }},
      {"fft_c2c_256_single", [=] { return complex_job({1, 256, 256}); }},
      {"fft_c2c_170", [=] { return complex_job(squares(25, 170)); }},
      {"fft_c2c_300", [=] { return complex_job(squares(25, 300)); }},
      {"fft_c2c_1000", [=] { return complex_job(squares(25, 1000)); }},
      {"fft_c2c_509", [=] { return complex_job(stack(128, 509, 509)); }},
      {"fft_c2c_line", [=] { return complex_job(stack(32, 1, 1 << 20)); }},
      {"fft_c2c_volume", [=] { return volume_job(stack(512, 512, 512)); }},
      {"fft_r2c_1024", [=] { return forward_job<float, float>(medium); }},
      {"fft_r2c_1024_left", [=] { return forward_job<float, float>(medium, true); }},
      {"fft_c2r_1024", [=] { return inverse_job(medium); }},
      {"fft_r2c_1080p", [=] { return forward_job<float, float>(stack(16, 1080, 1920)); }},
      {"fft_r2c_detector", [=] { return forward_job<float, float>(stack(8, 2167, 2070)); }},
      {"fft_split_512", [=] { return split_job(stack(128, 512, 512)); }},
      {"fft_split_256_host", [=] { return host_job({1, 256, 256}); }},
      {"fft_filter_1024", [=] { return filter_job(medium); }},
  };
  for (std::int64_t side = 16; side <= 512; ++side) {
    cases.push_back(
        {"squares/" + std::to_string(side), [=] { return complex_job(squares(24, side)); }, brief});
  }
  return cases;
}

}  // namespace bench
