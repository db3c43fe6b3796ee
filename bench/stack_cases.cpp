#include <algorithm>
#include <cmath>

#include "placed.hpp"
#include "reference_windows.hpp"

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using kopix::Combination;
using kopix::Shape;
using reference::Position;
using u8 = std::uint8_t;
using u16 = std::uint16_t;

/// A job from one random image to another.
template <class From, class To, class Run, class Expect>
Job image_job(const Shape& source_shape, const Shape& result_shape, const Run& run, const Expect& expect) {
  const kopix::Image<From> source("source", source_shape);
  const kopix::Image<To> result("result", result_shape);
  return {.operation = Operation::other,
          .sources = {randomised(source)},
          .destination = randomised(result),
          .call = [=] { run(source, result); },
          .expected = expect};
}

template <class T>
Job statistics_job(const Shape& shape, bool with_mask = false) {
  const kopix::Image<T> source("source", shape);
  const kopix::Image<u8> mask("mask", {1, shape.rows, shape.cols});
  randomised(mask);
  kopix::convert(Exec(), mask, mask, {.offset = -254});
  const Kokkos::View<kopix::Statistics*> frames("frames", shape.frames);
  const Kokkos::View<kopix::Statistics> total("total");
  const kopix::StatisticsPlan plan(Exec(), shape);
  const auto check = [=] {
    const HostCopy flags = host_copy(region_of(mask));
    const kopix::Statistics expected =
        reference::statistics(host_copy(region_of(source.frame(shape.frames - 1))).region,
                              with_mask ? std::optional(flags.region) : std::nullopt);
    const kopix::Statistics found = kopix::values_on_host(Exec(), frames).back();
    require(found.count == expected.count && found.min == expected.min &&
                found.max_at.col == expected.max_at.col && std::abs(found.mean / expected.mean - 1) < 1e-12 &&
                std::abs(found.variance / expected.variance - 1) < 1e-10,
            "statistics");
  };
  return {.sources = {randomised(source)},
          .destination = {},
          .call =
              [=] {
                if (with_mask)
                  return kopix::statistics(Exec(), kopix::masked(source, mask), frames, total, plan);
                kopix::statistics(Exec(), source, frames, total, plan);
              },
          .check = check};
}

/// A detector's background: a bell round 8000 counts, about 100 wide.
kopix::Image<u16> peaked(const Shape& shape) {
  const kopix::Image<float> noise("noise", shape);
  const kopix::Image<u16> image("peaked", shape);
  randomised(noise, 7500, 8500);
  kopix::box(Exec(), noise, image, {.size = 3});
  Exec().fence();
  return image;
}

Job histogram_job(const Shape& shape) {
  constexpr int bins = 4096;
  const kopix::Image<u16> source = peaked(shape);
  const Kokkos::View<std::int64_t*> counts("counts", bins);
  Job job{.sources = {region_of(source)},
          .destination = {},
          .call = [=] { kopix::histogram(Exec(), source, counts, {0, 65536}); },
          .check =
              [=] {
                std::vector<std::int64_t> expected(bins);
                for (const double value : reference::values_of(host_copy(region_of(source)).region))
                  ++expected[static_cast<std::size_t>(value) / 16];
                require(kopix::values_on_host(Exec(), counts) == expected, "counts");
              }};
#ifdef KOKKOS_ENABLE_CUDA
  job.peer = {"CUB", cub_histogram_call(region_of(source), bins)};
#endif
  return job;
}

Job percentile_job(const Shape& shape) {
  const kopix::Image<u16> source = peaked(shape);
  const Kokkos::View<double*> results("results", 2);
  return {
      .sources = {region_of(source)},
      .destination = {},
      .call = [=, plan = kopix::PercentilePlan(
                      Exec(), {.percents = {1, 99}})] { kopix::percentiles(Exec(), source, results, plan); },
      .check =
          [=] {
            const std::vector<double> values = reference::values_of(host_copy(region_of(source)).region);
            const double found = kopix::values_on_host(Exec(), results)[1];
            const std::int64_t share = std::ssize(values) / 100;
            require(std::ranges::count_if(values, [&](double value) { return value > found; }) <= share &&
                        std::ranges::count_if(values, [&](double value) { return value >= found; }) >= share,
                    "percentile");
          }};
}

template <class T>
Job median_job(const Shape& shape, std::int64_t size, std::optional<double> threshold = {}) {
  return image_job<T, T>(
      shape, shape,
      [=](const auto& source, const auto& result) {
        threshold ? kopix::despeckle(Exec(), source, result, {*threshold, size})
                  : kopix::median(Exec(), source, result, {size});
      },
      [=](const Region& source, const Position& at) {
        return reference::median(source, kopix::element_type_of<T>, {size}, threshold, at);
      });
}

Job bin_job(const Shape& shape, std::int64_t factor) {
  return image_job<u16, float>(
      shape, kopix::binned_shape(shape, {factor}),
      [=](const auto& source, const auto& result) { kopix::bin(Exec(), source, result, {factor}); },
      [=](const Region& source, const Position& at) {
        return reference::bin(source, ElementType::f32, {factor}, at);
      });
}

Job combine_job(const Shape& shape, int axis, Combination method) {
  return image_job<u16, float>(
      shape, {axis == 0 ? 1 : shape.frames, axis == 1 ? 1 : shape.rows, axis == 2 ? 1 : shape.cols},
      [=](const auto& source, const auto& result) {
        if (axis == 0) kopix::combine(Exec(), source, result, {method});
        if (axis == 1) kopix::column_profile(Exec(), source, result, {method});
        if (axis == 2) kopix::row_profile(Exec(), source, result, {method});
      },
      [=](const Region& source, const Position& at) {
        return reference::combine(source, axis, ElementType::f32, {method}, at);
      });
}

Job resize_job(const Shape& from, const Shape& to, kopix::Resampling method) {
  const Region like{nullptr, ElementType::u8, kopix::detail::per_axis(to)};
  Job job = image_job<u8, u8>(
      from, to,
      [=](const auto& source, const auto& result) { kopix::resize(Exec(), source, result, {method}); },
      [=](const Region& source, const Position& at) { return reference::resize(source, like, method, at); });
  if (method == kopix::Resampling::linear) job.operation = Operation::resize;
  return job;
}

Job shift_job(const Shape& shape) {
  const kopix::Shift by{3.25, -7.6};
  return image_job<u16, float>(
      shape, shape, [=](const auto& source, const auto& result) { kopix::shift(Exec(), source, by, result); },
      [=](const Region& source, const Position& at) {
        return reference::shift(source, ElementType::f32, by, {}, at);
      });
}

/// The frames are noisy crops of one scene. align_cupy.py does the same job.
Job align_job(const Shape& shape) {
  const kopix::Image<float> noise("noise", {1, shape.rows + shape.frames, shape.cols + shape.frames});
  const kopix::Image<float> scene("scene", noise.shape());
  const kopix::Image<float> grain("grain", shape);
  const kopix::Image<u16> stack("stack", shape);
  const kopix::Image<float> aligned("aligned", shape);
  randomised(noise, 0, 20'000);
  randomised(grain, 0, 1000);
  kopix::gaussian(Exec(), noise, scene, {.sigma = 2});
  for (std::int64_t frame = 0; frame < shape.frames; ++frame) {
    kopix::add(Exec(), scene.roi(frame, frame / 2, shape.rows, shape.cols), grain.frame(frame),
               stack.frame(frame));
  }
  const Kokkos::View<kopix::Shift*> shifts("shifts", shape.frames);
  return {.sources = {region_of(stack)},
          .destination = region_of(aligned),
          .call =
              [=, plan = kopix::RegistrationPlan(Exec(), stack.frame(0), shape.frames)] {
                kopix::find_shifts(Exec(), stack, shifts, plan);
                kopix::shift(Exec(), stack, shifts, aligned);
              },
          .check =
              [=] {
                double frame = 0;
                for (const kopix::Shift& shift : kopix::values_on_host(Exec(), shifts)) {
                  require(std::hypot(shift.row - frame, shift.col - std::floor(frame / 2)) < 0.1, "shift");
                  ++frame;
                }
              }};
}

}  // namespace

std::vector<Case> stack_cases() {
  const std::int64_t shrink = on_gpu() ? 1 : 4;
  const Shape stack{32, 2048 / shrink, 2048 / shrink};
  const Shape frame{1, 8192 / shrink, 8192 / shrink};
  const Shape video{64 / shrink / shrink, 1080, 1920, 3};
  const Shape smaller{video.frames, 720, 1280, 3};
  return {
      {"stats_u16", [=] { return statistics_job<u16>(stack); }},
      {"stats_u16_masked", [=] { return statistics_job<u16>(stack, true); }},
      {"stats_f32", [=] { return statistics_job<float>(stack); }},
      {"histogram_u16", [=] { return histogram_job(frame); }},
      {"percentiles_u16", [=] { return percentile_job(frame); }},
      {"row_profile_u16", [=] { return combine_job(frame, 2, Combination::mean); }},
      {"column_profile_u16", [=] { return combine_job(frame, 1, Combination::mean); }},
      {"combine_mean_u16", [=] { return combine_job(stack, 0, Combination::mean); }},
      {"combine_median_u16", [=] { return combine_job(stack, 0, Combination::median); }},
      {"combine_median128_u16",
       [=] { return combine_job({128, stack.rows / 2, stack.cols / 2}, 0, Combination::median); }},
      {"combine_clip_u16", [=] { return combine_job(stack, 0, Combination::sigma_clip); }},
      {"median3_u16", [=] { return median_job<u16>(frame, 3); }},
      {"median3_f32", [=] { return median_job<float>(frame, 3); }},
      {"median5_u16", [=] { return median_job<u16>(frame, 5); }},
      {"median7_u16", [=] { return median_job<u16>(frame, 7); }, 3},
      {"despeckle3_u16", [=] { return median_job<u16>(frame, 3, 20'000); }},
      {"bin2_u16", [=] { return bin_job(stack, 2); }},
      {"bin8_u16", [=] { return bin_job(stack, 8); }},
      {"resize_linear_rgb8", [=] { return resize_job(video, smaller, kopix::Resampling::linear); }},
      {"resize_nearest_rgb8", [=] { return resize_job(video, smaller, kopix::Resampling::nearest); }},
      {"resize_area_rgb8", [=] { return resize_job(video, smaller, kopix::Resampling::area); }},
      {"shift_u16", [=] { return shift_job(stack); }},
      {"align_u16", [=] { return align_job(stack); }},
  };
}

}  // namespace bench
