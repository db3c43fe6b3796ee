#include <complex>
#include <numbers>
#include <random>
#include <stdexcept>

#include "fourier.hpp"
#include "placed.hpp"
#include "reference.hpp"

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Kind = FourierJob::Kind;
using Complex = std::complex<double>;
using kopix::Shape;
using kopix::detail::Planes;
using kopix::detail::planes_of;

/// The last frame of real or complex data, on the host.
class LastFrame {
 public:
  explicit LastFrame(const Planes& planes) {
    for (const Region& part : planes.present()) {
      m_parts.push_back(host_copy(part.sliced(kopix::detail::frame_axis, part.extents[0] - 1, 1)));
    }
  }

  [[nodiscard]] Complex operator()(std::int64_t row, std::int64_t col) const {
    const auto part = [&](const HostCopy& copy) { return reference::get(copy.region, {0, row, col, 0}); };
    return {part(m_parts[0]), m_parts.size() > 1 ? part(m_parts[1]) : 0};
  }

 private:
  std::vector<HostCopy> m_parts;
};

std::vector<Complex> wave(std::int64_t frequency, std::int64_t length) {
  std::vector<Complex> values;
  values.reserve(length);
  for (std::int64_t point = 0; point < length; ++point) {
    values.push_back(std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(point * frequency % length) /
                                         static_cast<double>(length)));
  }
  return values;
}

/// Compares a few frequencies of the last frame with their direct sums.
void check_spectrum(const Planes& signal, const Planes& spectrum) {
  const LastFrame points(signal);
  const LastFrame found(spectrum);
  const Shape shape = signal.shape();
  std::mt19937_64 engine(shape.rows);
  for (int sample = 0; sample < 3; ++sample) {
    const auto row = static_cast<std::int64_t>(engine() % shape.rows);
    const auto col = static_cast<std::int64_t>(engine() % spectrum.shape().cols);
    const std::vector<Complex> down = wave(row, shape.rows);
    const std::vector<Complex> along = wave(col, shape.cols);
    Complex sum;
    double energy = 0;
    reference::for_each_position({1, shape.rows, shape.cols}, [&](const reference::Position& at) {
      const Complex point = points(at.row, at.col);
      sum += point * down[at.row] * along[at.col];
      energy += std::norm(point);
    });
    if (!(std::abs(sum - found(row, col)) < 5e-6 * std::sqrt(energy)))
      throw std::runtime_error("wrong spectrum");
  }
}

Peer library_peer([[maybe_unused]] const FourierJob& job) {
#if defined(KOPIX_WITH_CUFFT)
  return {"cuFFT", cufft_call(job)};
#elif defined(KOPIX_WITH_FFTW)
  if (!on_gpu() && job.kind == Kind::complex && !job.in_double)
    return {"FFTW", fftw_call(job, host_threads())};
#endif
  return {};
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
  job.peer = {"FFTW on one core", fftw_call({Kind::split, shape}, 1)};
#endif
  return job;
}

Job filter_job(const Shape& shape) {
  const kopix::FftPlan plan(Exec(), shape, ElementType::u16);
  const auto raw = dense<std::uint16_t>(shape);
  const auto result = dense<float>(shape);
  // As a transfer function, a periodic Hann window is the taps -1/4, 1/2, -1/4 along each axis.
  const kopix::Image<float> window("window", {1, shape.rows, shape.cols});
  kopix::hann_window(Exec(), window, {.periodic = true});
  const kopix::Image<float> gain("gain", kopix::half_spectrum_shape(window.shape()));
  kopix::copy(Exec(), window.roi(0, 0, gain.rows(), gain.cols()), gain);
  const auto check = [=] {
    const LastFrame pixels(planes_of(region_of(raw.view)));
    const LastFrame found(planes_of(region_of(result.view)));
    reference::for_each_position({1, shape.rows, shape.cols}, [&](const reference::Position& at) {
      const auto along = [&](std::int64_t row) {
        return 2.0 * pixels(row, at.col) - pixels(row, (at.col + 1) % shape.cols) -
               pixels(row, (at.col + shape.cols - 1) % shape.cols);
      };
      const Complex sum = 2.0 * along(at.row) - along((at.row + 1) % shape.rows) -
                          along((at.row + shape.rows - 1) % shape.rows);
      if (!(std::abs(sum / 16.0 - found(at.row, at.col)) < 0.05)) throw std::runtime_error("wrong pixel");
    });
  };
  return {.sources = {randomised(raw.view)},
          .destination = region_of(result.view),
          .call = [=] { kopix::fourier_filter(Exec(), raw.view, gain, result.view, plan); },
          .peer = library_peer({Kind::filter, shape}),
          .check = check};
}

Job complex_job(const Shape& shape) {
  return forward_job<Kokkos::complex<float>, float>(shape);
}

}  // namespace

std::vector<Case> fourier_cases() {
  const auto stack = [](std::int64_t frames, std::int64_t rows, std::int64_t cols) {
    return Shape{on_gpu() ? frames : (frames + 7) / 8, rows, cols};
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
      {"fft_c2c_509", [=] { return complex_job(stack(128, 509, 509)); }},
      {"fft_c2c_line", [=] { return complex_job(stack(32, 1, 1 << 20)); }},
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
    cases.push_back({"squares/" + std::to_string(side),
                     [=] { return complex_job(stack((1 << 24) / (side * side), side, side)); }, 3});
  }
  return cases;
}

}  // namespace bench
