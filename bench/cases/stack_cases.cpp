#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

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

kopix::Image<u16> uniform(const Shape& shape) {
  const kopix::Image<u16> image("uniform", shape);
  randomised(image);
  return image;
}

/// For one frame, over the whole range.
std::vector<std::int64_t> histogram_on_host(const kopix::Image<u16>& image, std::size_t bins) {
  const HostCopy copy = host_copy(region_of(image));
  std::vector<std::int64_t> counts(bins);
  for (std::int64_t row = 0; row < image.rows(); ++row) {
    const auto* first = reinterpret_cast<const u16*>(reference::address(copy.region, {.row = row}));
    for (const u16 value : std::span(first, image.cols())) ++counts[value * bins >> 16U];
  }
  return counts;
}

Job histogram_job(const kopix::Image<u16>& source, std::size_t bins) {
  const Kokkos::View<std::int64_t*> counts("counts", bins);
  const auto checker = [expected = histogram_on_host(source, bins)](const auto& found) {
    return [=] { require(std::ranges::equal(kopix::values_on_host(Exec(), found), expected), "counts"); };
  };
  Job job{.sources = {region_of(source)},
          .destination = {},
          .call = [=] { kopix::histogram(Exec(), source, counts, {0, 65536}); },
          .check = checker(counts)};
#ifdef KOKKOS_ENABLE_CUDA
  const Kokkos::View<std::uint32_t*> peer_counts("peer's counts", bins);
  job.peer = {"CUB", cub_histogram_call(region_of(source), {peer_counts.data(), bins}), checker(peer_counts)};
#endif
  return job;
}

Job percentile_job(const Shape& shape) {
  const kopix::Image<u16> source = peaked(shape);
  const Kokkos::View<double*> results("results", 2);
  const auto check = [=] {
    std::vector<std::int64_t> up_to = histogram_on_host(source, 65536);
    std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
    const auto of_rank = [&](std::int64_t rank) {
      return static_cast<double>(std::ranges::upper_bound(up_to, rank) - up_to.begin());
    };
    const auto is_percentile = [&](double found, std::int64_t percent) {
      const std::int64_t rank = (shape.elements() - 1) * percent / 100;
      return found >= of_rank(rank) && found <= of_rank(rank + 1);
    };
    const std::vector<double> found = kopix::values_on_host(Exec(), results);
    require(is_percentile(found[0], 1) && is_percentile(found[1], 99), "percentile");
  };
  return {
      .sources = {region_of(source)},
      .destination = {},
      .call = [=, plan = kopix::PercentilePlan(
                      Exec(), {.percents = {1, 99}})] { kopix::percentiles(Exec(), source, results, plan); },
      .check = check};
}

template <class From, class To = From>
Job median_job(const Shape& shape, std::int64_t size, std::optional<double> threshold = {}) {
  Job job = image_job<From, To>(
      shape, shape,
      [=](const auto& source, const auto& result) {
        threshold ? kopix::despeckle(Exec(), source, result, {*threshold, size})
                  : kopix::median(Exec(), source, result, {size});
      },
      [=](const Region& source, const Position& at) {
        return reference::median(source, kopix::element_type_of<To>, {size}, threshold, at);
      });
  job.window = size * size;
  if (std::is_same_v<From, To> && !threshold) job.operation = Operation::median;
  return job;
}

/// It has no peer, since NPP does not skip NaN.
Job nan_median_job(const Shape& shape) {
  Job job = median_job<float>(shape, 3);
  randomise(job.sources[0], 0, 1, Values::with_nan);
  job.operation = Operation::other;
  return job;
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
  Job job = image_job<u16, float>(
      shape, {axis == 0 ? 1 : shape.frames, axis == 1 ? 1 : shape.rows, axis == 2 ? 1 : shape.cols},
      [=](const auto& source, const auto& result) {
        if (axis == 0) kopix::combine(Exec(), source, result, {method});
        if (axis == 1) kopix::column_profile(Exec(), source, result, {method});
        if (axis == 2) kopix::row_profile(Exec(), source, result, {method});
      },
      [=](const Region& source, const Position& at) {
        return reference::combine(source, axis, ElementType::f32, {method}, at);
      });
  job.window = job.sources[0].extents[axis];
  return job;
}

Job resize_job(const Shape& from, const Shape& to, kopix::Resampling method) {
  const Region like{nullptr, ElementType::u8, kopix::detail::per_axis(to)};
  Job job = image_job<u8, u8>(
      from, to,
      [=](const auto& source, const auto& result) { kopix::resize(Exec(), source, result, {method}); },
      [=](const Region& source, const Position& at) { return reference::resize(source, like, method, at); });
  if (method == kopix::Resampling::linear) job.operation = Operation::resize;
  // Whole rows are skipped. Skipped columns share their sectors of memory with those that are read.
  if (method == kopix::Resampling::nearest)
    job.share_read = static_cast<double>(to.rows) / static_cast<double>(from.rows);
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
  const auto camera = [=](std::int64_t frames) { return Shape{frames, 2160 / shrink, 2560 / shrink}; };
  const auto squares = [=](std::int64_t frames, std::int64_t side) {
    return Shape{frames, side / shrink, side / shrink};
  };
  const Effort slow{.samples = 3};
  return {
      {"stats_u16", [=] { return statistics_job<u16>(stack); }},
      {"stats_u16_masked", [=] { return statistics_job<u16>(stack, true); }},
      {"stats_f32", [=] { return statistics_job<float>(stack); }},
      {"histogram_u16", [=] { return histogram_job(peaked(frame), 4096); }},
      {"histogram_u16_uniform", [=] { return histogram_job(uniform(frame), 4096); }},
      {"histogram256_u16", [=] { return histogram_job(peaked(frame), 256); }},
      {"histogram256_u16_uniform", [=] { return histogram_job(uniform(frame), 256); }},
      {"percentiles_u16", [=] { return percentile_job(frame); }},
      {"row_profile_u16", [=] { return combine_job(frame, 2, Combination::mean); }},
      {"column_profile_u16", [=] { return combine_job(frame, 1, Combination::mean); }},
      {"combine_mean_u16", [=] { return combine_job(stack, 0, Combination::mean); }},
      {"combine_median_u16", [=] { return combine_job(stack, 0, Combination::median); }},
      {"combine_median128_u16", [=] { return combine_job(squares(128, 1024), 0, Combination::median); }},
      {"combine_median200_u16", [=] { return combine_job(squares(200, 819), 0, Combination::median); }},
      {"combine_median1000_u16", [=] { return combine_job(squares(1000, 366), 0, Combination::median); }},
      {"combine_clip_u16", [=] { return combine_job(stack, 0, Combination::sigma_clip); }},
      {"combine_clip100_u16", [=] { return combine_job(squares(100, 1158), 0, Combination::sigma_clip); }},
      {"median3_u16", [=] { return median_job<u16>(frame, 3); }},
      {"median3_f32", [=] { return median_job<float>(frame, 3); }},
      {"median3_u16_f32", [=] { return median_job<u16, float>(camera(8), 3); }},
      {"median3_f32_nan", [=] { return nan_median_job(camera(8)); }},
      {"median5_u16", [=] { return median_job<u16>(frame, 5); }},
      {"median7_u16", [=] { return median_job<u16>(frame, 7); }, slow},
      {"median9_u16", [=] { return median_job<u16>(camera(2), 9); }, slow},
      {"median15_u16", [=] { return median_job<u16>(camera(2), 15); }, slow},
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
