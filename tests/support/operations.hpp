#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include <kopix/fusion.hpp>
#include <kopix/kopix.hpp>
#include <kopix/map.hpp>
#include <kopix/stencil.hpp>

namespace testing {

struct Larger {
  KOKKOS_FUNCTION float operator()(float a, float b) const { return a < b ? b : a; }
};

struct SumOfTwo {
  KOKKOS_FUNCTION float operator()(const kopix::Neighbourhood2D<float, 1>& u) const {
    return u(-1, 0) + u(0, 1);
  }
};

template <class Space>
struct Operation {
  /// As in its kernels' labels. It is empty if those are of several operations.
  std::string name;
  std::function<void(const Space&)> call;
  /// What the call leaves in every pixel of the result.
  double expected;
  double relative_error = 0;
};

/// Shows a result that is no image in every pixel of one, under the operation's label.
template <class Space, class T>
void spread(const Space& exec, const char* operation, T* value,
            const kopix::ImageView<float, typename Space::memory_space>& out) {
  const kopix::ImageView<T, typename Space::memory_space> everywhere(value, out.shape(), kopix::Strides{});
  kopix::detail::run_convert(exec, operation, region_of(everywhere), region_of(out), {});
}

/// Every operation, on constant images. Add each new one here, and the tests of manners take it up.
template <class Space>
std::vector<Operation<Space>> all_operations(
    const Space& space, const kopix::ImageView<float, typename Space::memory_space>& out) {
  using Memory = typename Space::memory_space;
  const auto constant = [&](auto value) {
    kopix::Image<decltype(value), Memory> image("constant", out.shape());
    kopix::fill(space, image, value);
    return image;
  };
  const auto raw = constant(std::uint16_t{30});
  const auto dark = constant(10.0F);
  const auto flat = constant(50.0F);
  const auto wide = constant(30.0);
  const kopix::Image<float, Memory> turned("turned", out.transposed().shape());
  kopix::fill(space, turned, 20);
  const kopix::FilterPlan plan(space, out.shape(), kopix::as_filter(kopix::BoxOptions{.size = 71}));
  const kopix::FftPlan fourier(space, out.shape(), kopix::ElementType::c64);
  const kopix::FftPlan real_fourier(space, out.shape(), kopix::ElementType::f32);
  const kopix::Image<float, Memory> other("other", out.shape());
  const auto gain = dark.roi(0, 0, out.rows(), out.cols() / 2 + 1);
  const kopix::ConvolutionPlan convolution(space, out.shape(), kopix::ElementType::f32, dark.roi(0, 0, 2, 3));
  // The spectrum of a single bright pixel is constant.
  const auto spike = constant(0.0F);
  kopix::fill(space, spike.roi(0, 0, 1, 1), 3);
  const kopix::Shape shape = out.shape();
  const auto stack = raw.broadcast_to({70, shape.rows, shape.cols});
  const auto no_pixel = constant(std::uint8_t{0});
  const auto every_pixel = constant(std::uint8_t{1});
  const auto pixel = raw.roi(0, 0, 1, 1);
  const Kokkos::View<kopix::Statistics*, Memory> statistics("statistics", 1);
  const Kokkos::View<kopix::Statistics, Memory> total("total");
  const Kokkos::View<std::int64_t*, Memory> counts("counts", 4);
  const Kokkos::View<double*, Memory> levels("levels", 1);
  const Kokkos::View<kopix::Shift*, Memory> shifts("shifts", 1);
  const kopix::StatisticsPlan statistics_plan(space, shape);
  const kopix::PercentilePlan percentile_plan(space, kopix::PercentileOptions{.percents = {50}});
  const kopix::RegistrationPlan registration(space, spike, 1, kopix::RegistrationOptions{.min_quality = 0});
  const kopix::CalibrationPlan calibration(
      space,
      kopix::CalibrationFrames<Space>{.bias = dark, .dark = raw, .dark_scale = 0.5, .master_flat = flat});
  const kopix::BandpassPlan band(space, shape, kopix::ElementType::f32, kopix::BandpassOptions{.high = 0.2});
  const kopix::CorrelationPlan large_kernel(space, shape, kopix::ElementType::f32,
                                            dark.roi(0, 0, 1, 1).broadcast_to({1, 21, 20}));
  const kopix::MorphologyPlan long_box(space, shape, kopix::ElementType::u16,
                                       kopix::MorphologyOptions{.size = 131});
  const kopix::WarpPlan spline(space, shape, kopix::ElementType::u16, kopix::WarpOptions{3});
  const auto positions = dark.broadcast_to({1, shape.rows, shape.cols, 2});
  const kopix::Image<float, Memory> scan("scan", {3, shape.rows, shape.cols});
  const kopix::DestripePlan stripes(space, scan.shape(), kopix::ElementType::u16);
  const kopix::PaganinPlan phase(space, shape, kopix::ElementType::f32,
                                 kopix::PaganinOptions{3, 0.05, 25, 100});
  const kopix::OverscanPlan unlit(space, shape, kopix::ElementType::u16, kopix::OverscanOptions{1, 2});
  const kopix::NormalisePlan twilight(space, shape, kopix::NormaliseOptions{kopix::Average::mean, 60});
  const auto blank = pixel.broadcast_to({1, 32, 32});
  const kopix::RotationPlan turns(space, blank);
  const Kokkos::View<kopix::AffineMap*, Memory> maps("maps", 1);
  space.fence();
  return {
      {"destripe",
       [=](const Space& exec) {
         kopix::destripe(exec, raw, scan, stripes);
         spread(exec, "destripe", scan.data(), out);
       },
       30},
      {"paganin", [=](const Space& exec) { kopix::paganin(exec, flat, out, phase); }, 50, 1e-5},
      {"overscan", [=](const Space& exec) { kopix::overscan(exec, raw, out, unlit); }, 0},
      {"normalise", [=](const Space& exec) { kopix::normalise(exec, raw, out, twilight); }, 60},
      {"",
       [=](const Space& exec) {
         kopix::find_rotations(exec, blank, maps, levels, turns);
         spread(exec, "find_rotations", levels.data(), out);
       },
       0},
      {"stretch", [=](const Space& exec) { kopix::stretch(exec, raw, out, kopix::StretchOptions{14, 78}); },
       0.25},
      {"rank_filter",
       [=](const Space& exec) { kopix::rank_filter(exec, raw, out, kopix::RankOptions{2, 4}); }, 30},
      {"pointwise",
       [=](const Space& exec) {
         kopix::pointwise(exec, raw, out, kopix::Chain<Space>().divide(dark).add(1));
       },
       4},
      {"pipeline",
       [=](const Space& exec) {
         kopix::pipeline(exec, raw, out, kopix::Chain<Space>().add(1), kopix::FilterOptions{{1, 1}},
                         kopix::Chain<Space>().add(1));
       },
       63},
      {"stencil_2d", [=](const Space& exec) { kopix::stencil_2d<1>(exec, dark, out, SumOfTwo{}); }, 20},
      {"correlate",
       [=](const Space& exec) { kopix::correlate(exec, raw, out, kopix::KernelOptions{{{1, 2}, {3, 4}}}); },
       300},
      {"correlate", [=](const Space& exec) { kopix::correlate(exec, dark, out, large_kernel); }, 42000, 1e-5},
      {"gradient", [=](const Space& exec) { kopix::gradient(exec, raw, out); }, 0},
      {"laplace", [=](const Space& exec) { kopix::laplace(exec, raw, out, kopix::DerivativeOptions{true}); },
       0},
      {"erode", [=](const Space& exec) { kopix::erode(exec, raw, out, kopix::MorphologyOptions{15}); }, 30},
      {"closing", [=](const Space& exec) { kopix::closing(exec, raw, out, long_box); }, 30},
      {"tophat", [=](const Space& exec) { kopix::tophat(exec, raw, out, long_box); }, 0},
      {"warp",
       [=](const Space& exec) { kopix::warp(exec, raw, kopix::rotation(shape, shape, 10), out, spline); }, 30,
       1e-5},
      {"remap", [=](const Space& exec) { kopix::remap(exec, raw, positions, out); }, 30},
      {"box", [=](const Space& exec) { kopix::box(exec, raw, out, kopix::BoxOptions{.depth = 3}); }, 30},
      {"clip", [=](const Space& exec) { kopix::clip(exec, raw, out, kopix::ClipOptions{0, 25}); }, 25},
      {"threshold", [=](const Space& exec) { kopix::threshold(exec, raw, out, kopix::ThresholdOptions{25}); },
       1},
      {"minus_log", [=](const Space& exec) { kopix::minus_log(exec, dark, out); }, -std::numbers::ln10, 1e-6},
      {"subtract", [=](const Space& exec) { kopix::subtract(exec, 100, raw, out); }, 70},
      {"statistics",
       [=](const Space& exec) {
         kopix::statistics(exec, raw, statistics, total, statistics_plan);
         spread(exec, "statistics", &total.data()->mean, out);
       },
       30},
      {"histogram",
       [=](const Space& exec) {
         kopix::histogram(exec, raw, counts, {0, 40});
         // The low half of the last count.
         spread(exec, "histogram", reinterpret_cast<std::uint32_t*>(counts.data() + 3), out);
       },
       static_cast<double>(shape.elements())},
      {"percentiles",
       [=](const Space& exec) {
         kopix::percentiles(exec, kopix::masked(flat, no_pixel), levels, percentile_plan);
         spread(exec, "percentiles", levels.data(), out);
       },
       50},
      {"find_shifts",
       [=](const Space& exec) {
         kopix::find_shifts(exec, spike, shifts, registration);
         spread(exec, "find_shifts", &shifts.data()->col, out);
       },
       0},
      {"combine", [=](const Space& exec) { kopix::combine(exec, stack, out, {kopix::Combination::sum}); },
       2100},
      {"combine", [=](const Space& exec) { kopix::combine(exec, stack, out, {kopix::Combination::median}); },
       30},
      {"median", [=](const Space& exec) { kopix::median(exec, dark, out); }, 10},
      {"despeckle",
       [=](const Space& exec) { kopix::despeckle(exec, spike, out, kopix::DespeckleOptions{.size = 7}); }, 0},
      {"repair", [=](const Space& exec) { kopix::repair(exec, raw, every_pixel, out, {1, 4}); }, 4},
      {"bin",
       [=](const Space& exec) {
         kopix::bin(exec, pixel.broadcast_to({1, 2 * shape.rows, 2 * shape.cols}), out);
       },
       30},
      {"resize", [=](const Space& exec) { kopix::resize(exec, turned, out); }, 20},
      {"shift", [=](const Space& exec) { kopix::shift(exec, raw, {0.5, -2}, out); }, 30},
      {"fft", [=](const Space& exec) { kopix::fft(exec, spike, kopix::split_complex(out, other), fourier); },
       3},
      {"fourier_filter",
       [=](const Space& exec) { kopix::fourier_filter(exec, raw, gain, out, real_fourier); }, 300, 1e-5},
      {"convolve", [=](const Space& exec) { kopix::convolve(exec, raw, out, convolution); }, 1800, 1e-5},
      {"bandpass", [=](const Space& exec) { kopix::bandpass(exec, flat, out, band); }, 50, 1e-5},
      {"fftshift", [=](const Space& exec) { kopix::fftshift(exec, dark, out); }, 10},
      {"power_spectrum",
       [=](const Space& exec) { kopix::power_spectrum(exec, kopix::split_complex(dark, flat), out); }, 2600},
      {"butterworth", [=](const Space& exec) { kopix::butterworth(exec, out, out.shape(), {}); }, 1},
      {"copy", [=](const Space& exec) { kopix::copy(exec, dark, out); }, 10},
      {"copy", [=](const Space& exec) { kopix::copy(exec, flat.flipped_horizontally(), out); }, 50},
      {"copy", [=](const Space& exec) { kopix::copy(exec, turned.transposed(), out); }, 20},
      {"box",
       [=](const Space& exec) {
         kopix::box(exec, turned.transposed(), out, kopix::BoxOptions{.origin = kopix::Origin{}});
       },
       20},
      {"fill", [=](const Space& exec) { kopix::fill(exec, out, 7); }, 7},
      {"convert",
       [=](const Space& exec) { kopix::convert(exec, raw, out, kopix::ConvertOptions{.scale = 2}); }, 60},
      {"convert",
       [=](const Space& exec) {
         kopix::convert(exec, raw, out, kopix::ConvertOptions{.channel_scales = {3}});
       },
       90},
      {"add", [=](const Space& exec) { kopix::add(exec, raw, dark, out); }, 40},
      {"subtract", [=](const Space& exec) { kopix::subtract(exec, raw, dark, out); }, 20},
      {"multiply", [=](const Space& exec) { kopix::multiply(exec, raw, dark, out); }, 300},
      {"divide", [=](const Space& exec) { kopix::divide(exec, raw, dark, out); }, 3},
      {"correct", [=](const Space& exec) { kopix::correct(exec, raw, dark, flat, out); }, 0.5},
      {"correct", [=](const Space& exec) { kopix::correct(exec, raw, flat, out); }, -20},
      {"correct", [=](const Space& exec) { kopix::correct(exec, flat, out, calibration); }, 30},
      {"pipeline",
       [=](const Space& exec) {
         kopix::pipeline(exec, flat, out, calibration, kopix::PipelineOptions{.scale = 2});
       },
       60},
      {"map", [=](const Space& exec) { kopix::map(exec, dark, flat, out, Larger{}); }, 50},
      {"filter",
       [=](const Space& exec) { kopix::filter(exec, raw, out, kopix::FilterOptions{.vertical = {1, 2, 1}}); },
       120},
      {"filter", [=](const Space& exec) { kopix::filter(exec, raw, out, plan); }, 30},
      {"gaussian",
       [=](const Space& exec) { kopix::gaussian(exec, dark, out, kopix::GaussianOptions{.sigma = 0}); }, 10},
      {"gaussian",
       [=](const Space& exec) { kopix::gaussian(exec, wide, out, kopix::GaussianOptions{.sigma = 2}); }, 30},
      {"box", [=](const Space& exec) { kopix::box(exec, raw, out, kopix::BoxOptions{.size = 15}); }, 30},
      {"box", [=](const Space& exec) { kopix::box(exec, kopix::on_load(Larger{}, dark, flat), out); }, 50},
      {"pipeline",
       [=](const Space& exec) {
         kopix::pipeline(exec, raw, dark, flat, out, kopix::PipelineOptions{.scale = 4});
       },
       2},
      {"pipeline",
       [=](const Space& exec) { kopix::pipeline(exec, raw, raw, out, kopix::PipelineOptions{.offset = 4}); },
       4},
      {"pipeline",
       [=](const Space& exec) { kopix::pipeline(exec, raw, out, kopix::PipelineOptions{.scale = 4}); }, 120},
      {"transpose", [=](const Space& exec) { kopix::transpose(exec, turned, out); }, 20},
      {"rotate", [=](const Space& exec) { kopix::rotate(exec, turned, out); }, 20},
      {"flip", [=](const Space& exec) { kopix::flip(exec, dark, out, kopix::FlipOptions{.vertical = true}); },
       10},
      {"reorder_channels", [=](const Space& exec) { kopix::reorder_channels(exec, flat, out, {{0}}); }, 50},
  };
}

/// How many pixels of a one-channel frame are not `expected`. Waits.
template <class Space>
std::int64_t pixels_unlike(const Space& exec,
                           const kopix::ImageView<float, typename Space::memory_space>& image,
                           double expected, double relative_error = 0) {
  const kopix::Image<float, Kokkos::HostSpace> host("host", image.shape());
  kopix::download(exec, image, host);
  exec.fence();
  std::int64_t unlike = 0;
  for (std::int64_t row = 0; row < host.rows(); ++row) {
    for (std::int64_t col = 0; col < host.cols(); ++col) {
      unlike += std::abs(host(row, col) - expected) <= relative_error * std::abs(expected) ? 0 : 1;
    }
  }
  return unlike;
}

}  // namespace testing
