#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include <kopix/kopix.hpp>

#include "reference_neighbourhoods.hpp"
#include "reference_windows.hpp"
#include "scene.hpp"

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using enum ElementType;
using kopix::Combination;
using kopix::Resampling;
using kopix::Shape;
using reference::Position;

// These leave the images out of their jobs; Scene::complete adds them.

Job known_job(Operation operation, const Call& call, const kopix::FilterOptions& filter = {}) {
  return {.operation = operation, .sources = {}, .destination = {}, .filter = filter, .call = call};
}

Job pixel_job(const Call& call, const decltype(Job::expected)& expected, std::int64_t window = 1) {
  Job job = known_job(Operation::other, call);
  job.expected = expected;
  job.window = window;
  return job;
}

/// For a result that is no image, or has no reference for single pixels.
Job checked_job(const Call& call, const std::function<void()>& check) {
  Job job = known_job(Operation::other, call);
  job.check = check;
  return job;
}

Job copy_job(Scene& scene) {
  return known_job(Operation::copy,
                   [from = scene.source(), to = scene.add_result_alike()] { copy(Exec(), from, to); });
}

Job convert_job(Scene& scene) {
  const auto from = scene.source();
  const auto result = scene.add_result(from.type() == f32 ? u8 : f32, from.shape());
  return known_job(Operation::convert, [=] { convert(Exec(), from, result); });
}

Job subtract_job(Scene& scene) {
  const auto from = scene.source();
  const auto other = scene.add_source(scene.type_for(from.type()), from.shape(), 0, 100);
  const auto result = scene.add_result(from.type(), from.shape());
  return known_job(Operation::subtract, [=] { subtract(Exec(), from, other, result); });
}

Job correct_job(Scene& scene, bool with_blur) {
  const auto raw = scene.source();
  const Shape frame{1, raw.rows(), raw.cols(), raw.channels()};
  const auto dark = scene.add_source(scene.type_for(f32), frame, 9, 11);
  const auto flat = scene.add_source(scene.type_for(f32), frame, 200, 300);
  const auto result = scene.add_result(f32, raw.shape());
  if (!with_blur) return known_job(Operation::correct, [=] { correct(Exec(), raw, dark, flat, result); });
  const kopix::FilterOptions blur = as_filter(kopix::GaussianOptions{.sigma = 1});
  return known_job(
      Operation::pipeline, [=] { pipeline(Exec(), raw, dark, flat, result, {.filter = blur}); }, blur);
}

Job transpose_job(Scene& scene) {
  const auto result = scene.add_result(scene.source().type(), scene.source().transposed().shape());
  return pixel_job([result, from = scene.source()] { transpose(Exec(), from, result); },
                   [](const Region& from, const Position& at) {
                     return reference::exactly(reference::get(from, {at.frame, at.col, at.row, at.channel}));
                   });
}

Job flip_job(Scene& scene) {
  return pixel_job([from = scene.source(),
                    to = scene.add_result_alike()] { flip(Exec(), from, to, {.horizontal = true}); },
                   [](const Region& from, const Position& at) {
                     return reference::exactly(reference::get(from.flipped(kopix::detail::col_axis), at));
                   });
}

Job filter_job(Scene& scene, const kopix::FilterOptions& options) {
  const auto from = scene.source();
  const auto result = scene.add_result_alike();
  const kopix::FilterPlan plan(Exec(), from.shape(), options);
  return known_job(Operation::filter, [=] { filter(Exec(), from, result, plan); }, options);
}

Job gaussian_job(Scene& scene) {
  return filter_job(scene, as_filter(kopix::GaussianOptions{static_cast<double>(scene.radius_or(4)) / 4}));
}

Job box_job(Scene& scene) {
  return filter_job(scene, as_filter(kopix::BoxOptions{2 * scene.radius_or(4) + 1}));
}

Job median_job(Scene& scene) {
  const auto result = scene.add_result_alike();
  const std::int64_t size = 2 * scene.radius_or(1) + 1;
  return pixel_job([=, from = scene.source()] { kopix::median(Exec(), from, result, {size}); },
                   [=](const Region& from, const Position& at) {
                     return reference::median(from, result.type(), {size}, {}, at);
                   },
                   size * size);
}

Job correlate_job(Scene& scene) {
  const auto result = scene.add_result(scene.type_for(scene.source().type()), scene.source().shape());
  const kopix::KernelOptions options{{Shape{1, 3, 3}, {0.05, 0.1, 0.05, 0.15, 0.3, 0.1, 0.05, 0.1, 0.1}}};
  return pixel_job([=, from = scene.source()] { correlate(Exec(), from, result, options); },
                   [=](const Region& from, const Position& at) {
                     return reference::correlate(from, result.type(), options, false, at);
                   },
                   9);
}

Job gradient_job(Scene& scene) {
  const auto result = scene.add_result(scene.type_for(f32), scene.source().shape());
  return pixel_job([=, from = scene.source()] { gradient(Exec(), from, result); },
                   [=](const Region& from, const Position& at) {
                     return reference::gradient(from, result.type(), {}, at);
                   },
                   18);
}

Job erode_job(Scene& scene, std::int64_t size) {
  const kopix::MorphologyOptions options{size};
  return pixel_job(
      [options, from = scene.source(), to = scene.add_result(scene.source().type(), scene.source().shape())] {
        erode(Exec(), from, to, options);
      },
      [=](const Region& from, const Position& at) {
        return reference::exactly(reference::extreme(from, options, false, at));
      },
      size * size);
}

Job warp_job(Scene& scene) {
  const Shape shape = scene.source().shape();
  const auto result = scene.add_result(scene.type_for(scene.source().type()), shape);
  kopix::AffineMap turn = kopix::rotation(shape, shape, 10);
  // Positions are then exact in f64, as the reference's are, however far from the corner.
  for (double* row : {turn.matrix[0], turn.matrix[1], turn.offset}) {
    for (double& number : std::span(row, 2)) number = std::round(number * 0x1p20) / 0x1p20;
  }
  return pixel_job([=, from = scene.source()] { warp(Exec(), from, turn, result); },
                   [=](const Region& from, const Position& at) {
                     return reference::warp(from, result.type(), turn, {}, at);
                   },
                   4);
}

Job volume_job(Scene& scene) {
  kopix::GaussianOptions options{1};
  options.depth = 1;
  return filter_job(scene, as_filter(options));
}

Job bin_job(Scene& scene) {
  const auto result = scene.add_result(scene.type_for(f32), kopix::binned_shape(scene.source().shape(), {2}));
  return pixel_job(
      [result, from = scene.source()] { bin(Exec(), from, result, {2}); },
      [=](const Region& from, const Position& at) { return reference::bin(from, result.type(), {2}, at); });
}

Job resize_job(Scene& scene, Resampling method) {
  const auto from = scene.source();
  const auto result = scene.add_result(scene.type_for(from.type()), {from.frames(), from.rows() * 2 / 3,
                                                                     from.cols() * 2 / 3, from.channels()});
  return pixel_job([=] { resize(Exec(), from, result, {method}); },
                   [=](const Region& part, const Position& at) {
                     return reference::resize(part, region_of(result), method, at);
                   });
}

Job shift_job(Scene& scene) {
  const kopix::Shift by{0.25, -1.6};
  const auto result = scene.add_result(scene.type_for(f32), scene.source().shape());
  return pixel_job([=, from = scene.source()] { shift(Exec(), from, by, result); },
                   [=](const Region& from, const Position& at) {
                     return reference::shift(from, result.type(), by, {}, at);
                   });
}

Job combine_job(Scene& scene, int axis, Combination method) {
  const auto from = scene.source();
  const auto result =
      scene.add_result(scene.type_for(f32), {axis == 0 ? 1 : from.frames(), axis == 1 ? 1 : from.rows(),
                                             axis == 2 ? 1 : from.cols(), from.channels()});
  return pixel_job(
      [=] {
        if (axis == 0) combine(Exec(), from, result, {method});
        if (axis == 1) column_profile(Exec(), from, result, {method});
        if (axis == 2) row_profile(Exec(), from, result, {method});
      },
      [=](const Region& part, const Position& at) {
        return reference::combine(part, axis, result.type(), {method}, at);
      },
      region_of(from).extents[axis]);
}

Job statistics_job(Scene& scene) {
  const auto from = scene.source();
  const Kokkos::View<kopix::Statistics*> frames("frames", from.frames());
  const Kokkos::View<kopix::Statistics> total("total");
  return checked_job([=, plan = kopix::StatisticsPlan(
                             Exec(), from.shape())] { statistics(Exec(), from, frames, total, plan); },
                     [=] {
                       const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), total);
                       require(found().count + found().nan_count == from.shape().elements(), "count");
                     });
}

/// The statistics of millions of tiny frames would take long to reach the host, so only their total does.
kopix::Statistics total_of(const kopix::ImageView<void>& image) {
  const Kokkos::View<kopix::Statistics*> frames("frames", image.frames());
  const Kokkos::View<kopix::Statistics> total("total");
  statistics(Exec(), image, frames, total, kopix::StatisticsPlan(Exec(), image.shape()));
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), total)();
}

Job histogram_job(Scene& scene) {
  const auto from = scene.source();
  const Kokkos::View<std::int64_t*> counts("counts", 256);
  const kopix::Statistics all = total_of(from);
  return checked_job([=] { histogram(Exec(), from, counts, {all.min, all.max}); },
                     [=] {
                       std::int64_t counted = 0;
                       for (const std::int64_t count : kopix::values_on_host(Exec(), counts))
                         counted += count;
                       require(counted == all.count, "counts");
                     });
}

Job percentile_job(Scene& scene) {
  const auto from = scene.source();
  const Kokkos::View<double*> middle("middle", 1);
  return checked_job([=, plan = kopix::PercentilePlan(
                             Exec(), {.percents = {50}})] { percentiles(Exec(), from, middle, plan); },
                     [=] {
                       // The values are spread evenly.
                       const kopix::Statistics all = total_of(from);
                       const double found = kopix::values_on_host(Exec(), middle)[0];
                       require(std::abs(found - all.mean) < (all.max - all.min) / 100, "median");
                     });
}

Job rfft_job(Scene& scene) {
  const auto from = scene.source();
  const auto spectrum = scene.add_result(complex_type(from.type()), kopix::half_spectrum_shape(from.shape()));
  const kopix::FftPlan plan(Exec(), from.shape(), working_type(from.type()));
  return checked_job([=] { rfft(Exec(), from, spectrum, plan); },
                     [=] {
                       const kopix::Statistics all = total_of(from);
                       const double constant = total_of(spectrum.real().roi(0, 0, 1, 1)).sum;
                       require(std::abs(constant - all.sum) < 1e-5 * all.max * static_cast<double>(all.count),
                               "constant term");
                     });
}

using Variations = std::vector<Variation>;

/// Square frames of an odd side, with about as many pixels in all as `plain`.
Shape squares_like(const Shape& plain, std::int64_t frames) {
  const std::int64_t side = std::lround(std::sqrt(plain.elements() / frames)) | 1;
  return {frames, side, side};
}

/// Those that every operation gets. All have about as many bytes as the plain one.
Variations layouts_and_shapes(const Shape& plain) {
  const auto [frames, rows, cols, channels] = plain;
  const std::int64_t pixels = rows * cols;
  const Shape rgb{frames, rows, 640, 3};
  return {
      {"channels2", {frames, rows, cols / 2, 2}},
      {"channels3", rgb},
      {"channels4", {frames, rows, cols / 4, 4}},
      {"planar3", rgb, Order::planar},
      {"left", plain, Order::left},
      {"right_to_left", plain, Order::right_to_left},
      // A few frames lie as channels do. Only many show what it costs that frames are the fastest axis.
      {"stack_left16", plain, Order::frames_left},
      {"stack_left96", {96, rows / 2, 700}, Order::frames_left},
      {"stack_left1000", {1000, rows / 8, 256}, Order::frames_left},
      {"region", plain, Order::region},
      {"width515", {frames * pixels / 515 / 515, 515, 515}, Order::dense},
      {"width2025", {frames, rows, 2025}, Order::dense},
      {"tiny8", {frames * pixels / 64, 8, 8}, Order::dense},
      {"tiny32", {frames * pixels / 1024, 32, 32}, Order::dense},
      {"tall", {frames, pixels / 16, 16}, Order::dense},
      {"wide", {frames, 4, pixels / 4}},
  };
}

Variations nothing_more(const Shape& /*plain*/) {
  return {};
}

Variations only_nan(const Shape& plain) {
  return {{.name = "nan", .shape = plain, .values = Values::with_nan}};
}

Variations nan_and_types(const Shape& plain) {
  Variations variations = only_nan(plain);
  variations.push_back({.name = "mixed_types", .shape = plain, .mixes_types = true});
  return variations;
}

Variations with_sizes(Variations variations, const Shape& shape, const std::vector<std::int64_t>& sizes) {
  for (const std::int64_t size : sizes)
    variations.push_back({.name = "size" + std::to_string(size), .shape = shape, .radius = size / 2});
  return variations;
}

Variations filter_sizes(const Shape& plain) {
  return with_sizes(nan_and_types(plain), plain, {3, 5, 17, 33, 65, 67, 129, 301});
}

/// Large medians are slow by nature, and fill a GPU with few frames.
Variations median_sizes(const Shape& plain) {
  return with_sizes(nan_and_types(plain), {2, plain.rows, plain.cols}, {5, 7, 9, 15, 51});
}

Variations frame_counts(const Shape& plain) {
  Variations variations = nan_and_types(plain);
  for (const std::int64_t frames : {100, 200, 1000})
    variations.push_back({"frames" + std::to_string(frames), squares_like(plain, frames)});
  return variations;
}

/// Outliers make clipping take more rounds.
Variations frame_counts_and_tails(const Shape& plain) {
  Variations variations = frame_counts(plain);
  for (const std::int64_t frames : {100, 1000}) {
    variations.push_back({.name = "outliers" + std::to_string(frames),
                          .shape = squares_like(plain, frames),
                          .values = Values::heavy_tailed});
  }
  return variations;
}

struct Swept {
  std::string name;
  Job (*make)(Scene&);
  Variations (*more_variations)(const Shape&) = nan_and_types;
  /// Stacks with more frames are left out.
  std::int64_t most_frames = std::numeric_limits<std::int64_t>::max();
};

std::vector<Swept> swept_operations() {
  return {
      {"copy", copy_job, nothing_more},
      {"convert", convert_job, only_nan},
      {"subtract", subtract_job},
      {"correct", [](Scene& scene) { return correct_job(scene, false); }},
      {"transpose", transpose_job, nothing_more},
      {"flip", flip_job, nothing_more},
      {"gaussian", gaussian_job, filter_sizes},
      {"box", box_job, filter_sizes},
      {"pipeline", [](Scene& scene) { return correct_job(scene, true); }},
      {"median", median_job, median_sizes},
      {"correlate", correlate_job},
      {"gradient", gradient_job},
      {"erode3", [](Scene& scene) { return erode_job(scene, 3); }, only_nan},
      {"erode15", [](Scene& scene) { return erode_job(scene, 15); }, only_nan},
      {"warp", warp_job},
      {"gaussian_volume", volume_job},
      {"bin", bin_job},
      {"resize", [](Scene& scene) { return resize_job(scene, Resampling::linear); }},
      {"resize_area", [](Scene& scene) { return resize_job(scene, Resampling::area); }},
      {"shift", shift_job},
      {"combine_mean", [](Scene& scene) { return combine_job(scene, 0, Combination::mean); }, frame_counts},
      {"combine_median", [](Scene& scene) { return combine_job(scene, 0, Combination::median); },
       frame_counts},
      // The reference would take seconds to clip a million frames.
      {"combine_clip", [](Scene& scene) { return combine_job(scene, 0, Combination::sigma_clip); },
       frame_counts_and_tails, 1000},
      {"column_profile", [](Scene& scene) { return combine_job(scene, 1, Combination::mean); }},
      {"row_profile", [](Scene& scene) { return combine_job(scene, 2, Combination::mean); }},
      {"statistics", statistics_job, only_nan},
      {"histogram", histogram_job, only_nan},
      {"percentiles", percentile_job, only_nan},
      {"rfft", rfft_job, nothing_more},
  };
}

/// The three commonest types get every variation, and the others only the plain one.
Variations variations_for(const Swept& operation, ElementType type) {
  const Shape plain{16, (on_gpu() ? 4096 : 128) / size_of(type), 2048};
  Variations variations{{"plain", plain}};
  if (type != u8 && type != u16 && type != f32) return variations;
  for (const Variations& more : {layouts_and_shapes(plain), operation.more_variations(plain)})
    variations.insert(variations.end(), more.begin(), more.end());
  std::erase_if(variations, [&](const Variation& variation) {
    return (variation.values == Values::with_nan && is_integer(type)) ||
           variation.shape.frames > operation.most_frames;
  });
  return variations;
}

}  // namespace

std::vector<Case> cliff_cases() {
  std::vector<Case> cases;
  for (const Swept& operation : swept_operations()) {
    for (const ElementType type : kopix::element_types) {
      for (const Variation& variation : variations_for(operation, type)) {
        const auto make = [=] {
          Scene scene(variation, type);
          return scene.complete(operation.make(scene));
        };
        cases.push_back(
            {.name = "cliffs/" + operation.name + '/' + std::string(name_of(type)) + '/' + variation.name,
             .make = make,
             .effort = brief,
             .has_peers = false});
      }
    }
  }
  return cases;
}

}  // namespace bench
