#include <numeric>

#include <kopix/kopix.hpp>

#include "device.hpp"
#include "job.hpp"
#include "placed.hpp"

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using kopix::Channels;
using kopix::Image;
using kopix::Shape;
using std::uint16_t;
using std::uint8_t;

template <class From, class To, class Layout>
Job convert_job(std::int64_t side, const kopix::ConvertOptions& options) {
  const Kokkos::View<From**, Layout> source("source", side, side);
  const Kokkos::View<To**, Layout> destination("destination", side, side);
  return {.operation = Operation::convert,
          .sources = {randomised(kopix::image(source), -0.1, 1.1)},
          .destination = randomised(kopix::image(destination)),
          .convert = options,
          .call = [=, exec = Exec()] { kopix::convert(exec, source, destination, options); }};
}

Job subtract_job(std::int64_t side) {
  const Image<float> image("image", {.rows = side, .cols = side});
  const Image<uint16_t> dark("dark", image.shape());
  return {.operation = Operation::subtract,
          .sources = {randomised(image, 0, 1e5), randomised(dark)},
          .destination = region_of(image.view()),
          .call = [=] { kopix::subtract(Exec(), image, dark, image); }};
}

/// A detector's counts with their dark and flat. 32-bit counters fill 20 bits.
template <class Raw, class Calibration>
struct Exposures {
  Image<Raw> raw;
  Image<Calibration> dark;
  Image<Calibration> flat;

  explicit Exposures(const Shape& stack)
      : raw("raw", stack),
        dark("dark", Shape{.rows = stack.rows, .cols = stack.cols}),
        flat("flat", dark.shape()) {}

  [[nodiscard]] std::vector<Region> randomised_sources() const {
    const double most = sizeof(Raw) == 4 ? 1 << 20 : 1 << 16;
    return {randomised(raw, 0, most - 1, Values::bounded), randomised(dark, 90, 110, Values::bounded),
            randomised(flat, 0.45 * most, 0.9 * most, Values::bounded)};
  }
};

template <class Raw, class Calibration>
Job correct_job(const Shape& stack) {
  const Exposures<Raw, Calibration> in(stack);
  const Image<float> result("result", stack);
  return {.operation = Operation::correct,
          .sources = in.randomised_sources(),
          .destination = randomised(result),
          .call = [=] { kopix::correct(Exec(), in.raw, in.dark, in.flat, result); }};
}

template <class Raw>
Job pipeline_job(const Shape& stack) {
  const Exposures<Raw, float> in(stack);
  const Image<float> corrected("corrected", stack);
  const Image<float> blurred("blurred", stack);
  const Image<uint8_t> result("result", stack);
  const kopix::PipelineOptions options{.filter = kopix::as_filter(kopix::GaussianOptions{.sigma = 2}),
                                       .scale = 255};
  const auto separately = [=] {
    kopix::correct(Exec(), in.raw, in.dark, in.flat, corrected);
    kopix::filter(Exec(), corrected, blurred, options.filter);
    kopix::convert(Exec(), blurred, result, {.scale = options.scale});
  };
  return {.operation = Operation::pipeline,
          .sources = in.randomised_sources(),
          .destination = randomised(result),
          .convert = {.scale = options.scale},
          .filter = options.filter,
          .call = [=] { kopix::pipeline(Exec(), in.raw, in.dark, in.flat, result, options); },
          .peer = {"three calls of kopix", separately}};
}

/// From pinned memory and back. The peer moves as many bytes each way.
Job stream_job(const Shape& stack) {
  using Pinned = Kokkos::SharedHostPinnedSpace;
  const auto raw = dense<uint16_t, Pinned>(stack);
  const auto result = dense<uint8_t, Pinned>(stack);
  const auto uploaded = dense<uint16_t>(stack);
  const auto to_download = dense<uint8_t>(stack);
  const Image<float> dark("dark", Shape{.rows = stack.rows, .cols = stack.cols});
  const Image<float> flat("flat", dark.shape());
  const kopix::PipelineOptions options{.filter = kopix::as_filter(kopix::GaussianOptions{.sigma = 2}),
                                       .scale = 255};
  const Shape block{4, stack.rows, stack.cols};
  const kopix::StreamPlan plan(Exec(),
                               {.input = {ElementType::u16, block}, .output = {ElementType::u8, block}});
  const auto work = [=](const auto& frames, const auto& previews, std::int64_t /*first*/) {
    kopix::pipeline(Exec(), frames, dark, flat, previews, options);
  };
  return {.operation = Operation::pipeline,
          .sources = {randomised(raw.view), randomised(dark, 90, 110), randomised(flat, 3e4, 6e4)},
          .destination = randomised(result.view),
          .convert = {.scale = options.scale},
          .filter = options.filter,
          .call = [=] { kopix::stream(Exec(), raw.view, work, result.view, plan); },
          .peer = {.name = "two plain copies at once",
                   .call = [uploaded, to_download,
                            copies = flat_copies_at_once(
                                {region_of(raw.view), region_of(to_download.view)},
                                {region_of(uploaded.view), region_of(result.view)})] { copies(); },
                   .only_copies = true},
          .checked_slices = 32};
}

enum class Axis : std::uint8_t { horizontal, vertical };

Job blur_job(std::int64_t side, Channels channels, Axis axis, const std::vector<double>& taps) {
  const Image<uint16_t> source("source", {1, side, side, 3}, channels);
  const Image<uint16_t> destination("destination", source.shape(), channels);
  kopix::FilterOptions options{.divisor = static_cast<std::int64_t>(std::reduce(taps.begin(), taps.end())),
                               .border = kopix::Border::constant};
  (axis == Axis::horizontal ? options.horizontal : options.vertical) = taps;
  return {.operation = Operation::filter,
          .sources = {randomised(source)},
          .destination = randomised(destination),
          .filter = options,
          .call = [=] { kopix::filter(Exec(), source, destination, options); }};
}

template <class From, class To>
Job gaussian_job(const Placed<From>& source, const Placed<To>& destination, double sigma) {
  const kopix::GaussianOptions options{.sigma = sigma};
  return {.operation = Operation::filter,
          .sources = {randomised(source.view)},
          .destination = randomised(destination.view),
          .filter = kopix::as_filter(options),
          .call = [=] { kopix::gaussian(Exec(), source.view, destination.view, options); }};
}

template <class T>
Job gaussian_job(std::int64_t side, double sigma) {
  return gaussian_job(whole<T>({1, side, side}), whole<T>({1, side, side}), sigma);
}

template <class T>
Job misaligned_gaussian_job(std::int64_t side, double sigma) {
  const Shape shape{1, side - 2, side - 5};
  return gaussian_job(placed<T>(shape, side + 1, 3), placed<T>(shape, side + 3, 1), sigma);
}

/// In CUDA's default layout, where the frames are the fastest axis.
Job left_stack_gaussian_job(const Shape& shape, double sigma) {
  const Kokkos::View<float***, Kokkos::LayoutLeft> source("source", shape.frames, shape.rows, shape.cols);
  const Kokkos::View<float***, Kokkos::LayoutLeft> destination("destination", source.layout());
  const kopix::GaussianOptions options{.sigma = sigma};
  return {
      .operation = Operation::filter,
      .sources = {randomised(kopix::as_nhw(source))},
      .destination = randomised(kopix::as_nhw(destination)),
      .filter = kopix::as_filter(options),
      .call = [=] { kopix::gaussian(Exec(), kopix::as_nhw(source), kopix::as_nhw(destination), options); }};
}

Job long_filter_job(const Shape& shape, const kopix::FilterOptions& options) {
  const Image<float> source("source", shape);
  const Image<float> destination("destination", shape);
  return {.operation = Operation::filter,
          .sources = {randomised(source)},
          .destination = randomised(destination),
          .filter = options,
          .call = [=, plan = kopix::FilterPlan(Exec(), shape, options)] {
            kopix::filter(Exec(), source, destination, plan);
          }};
}

}  // namespace

std::vector<Case> arithmetic_cases() {
  using Kokkos::LayoutLeft;
  using Kokkos::LayoutRight;
  const std::int64_t side = on_gpu() ? 8192 : 4096;
  const kopix::ConvertOptions to_unit{.scale = 2.0 / 255, .offset = -1.0};
  const kopix::ConvertOptions to_bytes{.scale = 250.0, .offset = 2.0};
  const std::vector<double> triangle{1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2, 1};
  // Sums of these over uint16 need 32 bits, which takes another kernel.
  const std::vector<double> binomial{1,     16,   120,  560,  1820, 4368, 8008, 11440, 12870,
                                     11440, 8008, 4368, 1820, 560,  120,  16,   1};
  const auto stack = [](std::int64_t frames, std::int64_t rows, std::int64_t cols) {
    return Shape{on_gpu() ? frames : frames / 8, rows, cols};
  };
  const Shape counter = stack(16, 2167, 2070);
  const Shape camera{on_gpu() ? 8 : 2, on_gpu() ? 2160 : 540, 2560};
  const Shape odd = stack(512, 515, 515);
  return {
      {"convert_u8_f32", [=] { return convert_job<uint8_t, float, LayoutRight>(side, to_unit); }},
      {"convert_f32_u8", [=] { return convert_job<float, uint8_t, LayoutRight>(side, to_bytes); }},
      {"convert_u8_f32_left", [=] { return convert_job<uint8_t, float, LayoutLeft>(side, to_unit); }},
      {"subtract_f32_u16", [=] { return subtract_job(side - 2); }},
      {"correct_u16_f32", [=] { return correct_job<uint16_t, float>({32, side / 4, side / 4}); }},
      {"correct_u32_f32", [=] { return correct_job<std::uint32_t, float>(counter); }},
      {"correct_u16_own_type", [=] { return correct_job<uint16_t, uint16_t>(stack(24, 2160, 2560)); }},
      {"blur17_rows_rgb16_interleaved",
       [=] { return blur_job(side / 2, Channels::interleaved, Axis::horizontal, triangle); }},
      {"blur17_rows_rgb16_planar",
       [=] { return blur_job(side / 2, Channels::planar, Axis::horizontal, triangle); }},
      {"blur17_rows_rgb16_binomial",
       [=] { return blur_job(side / 2, Channels::interleaved, Axis::horizontal, binomial); }},
      {"blur17_cols_rgb16",
       [=] { return blur_job(side / 2, Channels::interleaved, Axis::vertical, triangle); }},
      {"gaussian17_f32", [=] { return gaussian_job<float>(side, 2.0); }},
      {"gaussian17_f64", [=] { return gaussian_job<double>(side, 2.0); }},
      {"gaussian5_u8", [=] { return gaussian_job<uint8_t>(side, 0.5); }},
      {"gaussian17_f32_roi", [=] { return misaligned_gaussian_job<float>(side, 2.0); }},
      {"gaussian5_u8_roi", [=] { return misaligned_gaussian_job<uint8_t>(side, 0.5); }},
      {"gaussian17_stack_left",
       [=] { return left_stack_gaussian_job({96, on_gpu() ? 700 : 175, 700}, 2.0); }},
      {"gaussian17_right_to_left",
       [=] {
         return gaussian_job(dense<float>(camera),
                             dense<float>({camera.frames, camera.cols, camera.rows}).transposed(), 2.0);
       }},
      {"gaussian17_u16_515", [=] { return gaussian_job(dense<uint16_t>(odd), dense<float>(odd), 2.0); }},
      {"gaussian_sigma10",
       [=] { return long_filter_job(camera, as_filter(kopix::GaussianOptions{.sigma = 10})); }},
      {"gaussian_sigma25",
       [=] { return long_filter_job(camera, as_filter(kopix::GaussianOptions{.sigma = 25})); }},
      {"box301_f32", [=] { return long_filter_job(camera, as_filter(kopix::BoxOptions{.size = 301})); }},
      {"pipeline_u16_u8", [=] { return pipeline_job<uint16_t>({32, side / 4, side / 4}); }},
      {"pipeline_u32_u8", [=] { return pipeline_job<std::uint32_t>(counter); }},
      {"stream_u16_u8",
       [=] { return stream_job({on_gpu() ? 512 : 32, side / 4, side / 4}); },
       {.samples = 5}},
      {"launch_128", [=] { return convert_job<uint8_t, float, LayoutRight>(128, to_unit); }},
  };
}

}  // namespace bench
