#include <cmath>
#include <numbers>

#include "fourier.hpp"
#include "placed.hpp"
#include "reference_windows.hpp"

namespace bench {

/// A transmission with one frequency, which Paganin's filter only scales.
struct Ripple {
  static constexpr double down = 0.013;
  static constexpr double along = 0.021;

  kopix::ImageView<float> frames;

  KOKKOS_FUNCTION static double wave(std::int64_t row, std::int64_t col) {
    return Kokkos::cos(2 * Kokkos::numbers::pi *
                       (down * static_cast<double>(row) + along * static_cast<double>(col)));
  }

  KOKKOS_FUNCTION void operator()(std::int64_t pixel) const {
    const std::int64_t line = pixel / frames.cols();
    const std::int64_t col = pixel % frames.cols();
    frames(line / frames.rows(), line % frames.rows(), col, 0) =
        static_cast<float>(1 + wave(line % frames.rows(), col) / 2);
  }
};

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using kopix::Shape;

constexpr kopix::PaganinOptions phase{.pixel_size = 0.54, .distance = 0.05, .energy = 25, .ratio = 200};

/// Looks at the last frame, away from its edges.
void check_ripple(const kopix::ImageView<float>& result) {
  const HostCopy found = host_copy(region_of(result.frame(result.frames() - 1)));
  const double gain = paganin_gain(phase, Ripple::down, Ripple::along);
  for (std::int64_t row = 160; row < result.rows() - 160; row += 7) {
    for (std::int64_t col = 160; col < result.cols() - 160; col += 5)
      require(std::abs(reference::get(found.region, {0, row, col}) - 1 - gain * Ripple::wave(row, col) / 2) <
                  1e-5,
              "paganin");
  }
}

Job paganin_job(const Shape& shape) {
  const auto source = dense<float>(shape);
  const auto result = dense<float>(shape);
  Kokkos::parallel_for("bench::ripple", shape.elements(), Ripple{source.view});
  Job job{.sources = {region_of(source.view)},
          .destination = region_of(result.view),
          .call =
              [=, plan = kopix::PaganinPlan(Exec(), shape, ElementType::f32, phase)] {
                kopix::paganin(Exec(), source.view, result.view, plan);
              },
          .check = [=] { check_ripple(result.view); }};
#ifdef KOPIX_WITH_CUFFT
  const auto of_peer = dense<float>(shape);
  job.peer = {"cuFFT", cufft_paganin_call(region_of(source.view), region_of(of_peer.view), phase),
              [=] { check_ripple(of_peer.view); }};
#endif
  return job;
}

template <class T>
Job destripe_job(const Shape& shape, std::int64_t size) {
  const auto source = dense<T>(shape);
  const auto result = dense<T>(shape);
  const auto check = [=] {
    const std::int64_t row = shape.rows - 1;
    const HostCopy before = host_copy(region_of(source.view));
    const HostCopy after = host_copy(region_of(result.view));
    for (std::int64_t col = 0; col < shape.cols; col += 1 + col / 4) {
      const std::vector<double> line = reference::destripe(before.region, size, {0, row, col});
      for (std::int64_t frame = 0; frame < shape.frames; ++frame)
        require(reference::get(after.region, {frame, row, col}) == line[frame], "destripe");
    }
  };
  return {.sources = {randomised(source.view)},
          .destination = region_of(result.view),
          .call =
              [=, plan = kopix::DestripePlan(Exec(), shape, source.view.type(), {size})] {
                kopix::destripe(Exec(), source.view, result.view, plan);
              },
          .check = check};
}

/// With a blur, it is one filter between two chains.
Job chain_job(const Shape& shape, bool blurs) {
  const auto raw = dense<std::uint16_t>(shape);
  const auto dark = dense<float>({1, shape.rows, shape.cols});
  const auto gain = dense<float>({1, shape.rows, shape.cols});
  const auto result = dense<float>(shape);
  const kopix::FilterOptions blur = kopix::as_filter(kopix::GaussianOptions{blurs ? 2.0 : 0.0});
  const auto call = [=] {
    kopix::Chain<Exec> chain;
    chain.correct({dark.view, gain.view});
    if (blurs)
      return kopix::pipeline(Exec(), raw.view, result.view, chain, blur, kopix::Chain<Exec>().minus_log());
    kopix::pointwise(Exec(), raw.view, result.view, chain.minus_log());
  };
  const auto check = [=] {
    const Shape one{1, shape.rows, shape.cols};
    const kopix::Image<float> apart("apart", one);
    const kopix::Image<float> blurred("blurred", one);
    kopix::correct(Exec(), raw.view.frame(shape.frames - 1), apart,
                   kopix::CalibrationView<Exec>{dark.view, gain.view});
    kopix::filter(Exec(), apart, blurred, blur);
    kopix::minus_log(Exec(), blurred, apart);
    kopix::subtract(Exec(), apart, result.view.frame(shape.frames - 1), apart);
    const kopix::Statistics errors = kopix::statistics(Exec(), apart).total;
    require(errors.nan_count == 0 && errors.max - errors.min < 1e-5, "chain");
  };
  return {.sources = {randomised(raw.view), randomised(dark.view, -100, 0), randomised(gain.view, 6e4, 7e4)},
          .destination = region_of(result.view),
          .call = call,
          .check = check};
}

}  // namespace

double paganin_gain(const kopix::PaganinOptions& options, double vertical, double horizontal) {
  const double wavelength = 1.239841984e-9 / options.energy;
  const double frequency = std::hypot(vertical, horizontal) / (1e-6 * options.pixel_size);
  return 1 / (1 + std::numbers::pi * wavelength * options.distance * options.ratio * frequency * frequency);
}

std::vector<Case> scan_cases() {
  const auto rows = [](std::int64_t count) { return on_gpu() ? count : (count + 7) / 8; };
  return {
      {"destripe_f32", [=] { return destripe_job<float>({1801, rows(16), 2560}, 11); }},
      {"destripe_even_u16", [=] { return destripe_job<std::uint16_t>({901, rows(64), 1024}, 10); }},
      {"destripe_long_f32", [=] { return destripe_job<float>({6001, rows(8), 2048}, 21); }},
      {"paganin_f32", [=] { return paganin_job({rows(16), 2160, 2560}); }},
      {"paganin_1024_f32", [=] { return paganin_job({rows(64), 1024, 1024}); }},
      {"chain_u16_f32", [=] { return chain_job({rows(32), 2048, 2048}, false); }},
      {"chain_blur_u16_f32", [=] { return chain_job({rows(32), 2048, 2048}, true); }},
  };
}

}  // namespace bench
