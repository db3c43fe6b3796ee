#include <array>
#include <cmath>
#include <string>
#include <utility>

#include <kopix/kopix.hpp>

#include "device.hpp"
#include "job.hpp"
#include "reference_windows.hpp"

namespace bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using enum ElementType;
using kopix::Combination;
using kopix::Resampling;
using kopix::Shape;
using reference::Position;

/// The last three are Kokkos's other layouts: LayoutLeft for each frame and for a stack, and LayoutStride.
enum class Order : std::uint8_t { padded, dense, planar, left, frames_left, region };

struct Variation {
  std::string name;
  Shape shape;
  Order order = Order::padded;
  std::int64_t radius = 4;
};

kopix::Strides strides_in(Order order, ElementType type, const Shape& shape) {
  const auto [frames, rows, cols, channels] = shape;
  const std::int64_t odd_pitch = (cols * channels + 4) | 1;
  switch (order) {
    case Order::padded:
      return kopix::detail::padded_strides(type, shape, kopix::Channels::interleaved);
    case Order::planar:
      return kopix::detail::padded_strides(type, shape, kopix::Channels::planar);
    case Order::left:
      return {rows * cols * channels, 1, rows, rows * cols};
    case Order::frames_left:
      return {1, frames, frames * rows, frames * rows * cols};
    case Order::region:
      return {rows * odd_pitch, odd_pitch, channels, 1};
    case Order::dense:
      break;
  }
  return dense_strides(shape);
}

/// The images of one case, all in its order. The last one added is the destination, if there is one.
class Scene {
 public:
  Scene(const Variation& variation, ElementType type)
      : variation(variation), source(add(type, variation.shape, 100, 200)) {}

  kopix::ImageView<void> add(ElementType type, const Shape& shape, double low = 0, double high = 1) {
    const kopix::Strides strides = strides_in(variation.order, type, shape);
    const auto first =
        static_cast<std::int64_t>(variation.order == Order::region ? 3 - m_images.size() % 3 : 0);
    const std::int64_t span = 1 + (shape.frames - 1) * strides.frame + (shape.rows - 1) * strides.row +
                              (shape.cols - 1) * strides.col + (shape.channels - 1) * strides.channel;
    const kopix::Image<void>& memory = m_memory.emplace_back("image", type, Shape{1, 1, first + span});
    const kopix::ImageView<void> view(memory.roi(0, first, 1, span).data(), type, shape, strides);
    m_images.push_back(is_complex(type) ? region_of(view) : randomised(view, low, high));
    return view;
  }

  [[nodiscard]] kopix::ImageView<void> add_alike() { return add(source.type(), source.shape()); }

  /// For a result that is no image, or has no reference for single pixels.
  [[nodiscard]] Job job(const Call& call, const std::function<void()>& check) const {
    return {.sources = m_images,
            .destination = {},
            .call = [call, memory = m_memory] { call(); },
            .check = check};
  }

  /// `described` says what the reference needs. A part of the result keeps the sweep's checks quick.
  [[nodiscard]] Job job(Job described) const {
    described.sources.assign(m_images.begin(), m_images.end() - 1);
    described.destination = m_images.back();
    const int axis =
        described.destination.extents[0] > 1 ? kopix::detail::frame_axis : kopix::detail::row_axis;
    const auto last_part = [axis](const Region& image) {
      return image.sliced(axis, image.extents[axis] - 1, 1);
    };
    std::ranges::transform(described.sources, described.sources.begin(), last_part);
    described.destination = last_part(described.destination);
    return job(described.call, [described] { check_pixels(described, 100); });
  }

 private:
  std::vector<kopix::Image<void>> m_memory;
  std::vector<Region> m_images;

 public:
  const Variation variation;
  const kopix::ImageView<void> source;
};

Job pixel_job(const Scene& scene, const Call& call, const decltype(Job::expected)& expected) {
  return scene.job(
      {.operation = Operation::other, .sources = {}, .destination = {}, .call = call, .expected = expected});
}

Job known_job(const Scene& scene, Operation operation, const Call& call,
              const kopix::FilterOptions& filter = {}) {
  return scene.job(
      {.operation = operation, .sources = {}, .destination = {}, .filter = filter, .call = call});
}

Job copy_job(Scene& scene) {
  return known_job(scene, Operation::copy,
                   [from = scene.source, to = scene.add_alike()] { copy(Exec(), from, to); });
}

Job convert_job(Scene& scene) {
  const auto result = scene.add(scene.source.type() == f32 ? u8 : f32, scene.source.shape());
  return known_job(scene, Operation::convert,
                   [result, from = scene.source] { convert(Exec(), from, result); });
}

Job subtract_job(Scene& scene) {
  const auto other = scene.add_alike();
  const auto result = scene.add_alike();
  return known_job(scene, Operation::subtract,
                   [=, from = scene.source] { subtract(Exec(), from, other, result); });
}

Job correct_job(Scene& scene, bool with_blur) {
  const auto raw = scene.source;
  const Shape frame{1, raw.rows(), raw.cols(), raw.channels()};
  const auto dark = scene.add(f32, frame, 9, 11);
  const auto flat = scene.add(f32, frame, 200, 300);
  const auto result = scene.add(f32, raw.shape());
  if (!with_blur)
    return known_job(scene, Operation::correct, [=] { correct(Exec(), raw, dark, flat, result); });
  const kopix::FilterOptions blur = as_filter(kopix::GaussianOptions{.sigma = 1});
  return known_job(
      scene, Operation::pipeline, [=] { pipeline(Exec(), raw, dark, flat, result, {.filter = blur}); }, blur);
}

Job transpose_job(Scene& scene) {
  const auto result = scene.add(scene.source.type(), scene.source.transposed().shape());
  return pixel_job(
      scene, [result, from = scene.source] { transpose(Exec(), from, result); },
      [](const Region& from, const Position& at) {
        return reference::exactly(reference::get(from, {at.frame, at.col, at.row, at.channel}));
      });
}

Job flip_job(Scene& scene) {
  return pixel_job(
      scene, [from = scene.source, to = scene.add_alike()] { flip(Exec(), from, to, {.horizontal = true}); },
      [](const Region& from, const Position& at) {
        return reference::exactly(reference::get(from.flipped(kopix::detail::col_axis), at));
      });
}

Job filter_job(Scene& scene, const kopix::FilterOptions& options) {
  const kopix::FilterPlan plan(Exec(), scene.source.shape(), options);
  const auto result = scene.add_alike();
  return known_job(
      scene, Operation::filter, [=, from = scene.source] { filter(Exec(), from, result, plan); }, options);
}

Job median_job(Scene& scene) {
  return pixel_job(
      scene, [from = scene.source, to = scene.add_alike()] { median(Exec(), from, to); },
      [](const Region& from, const Position& at) { return reference::median(from, from.type, {}, {}, at); });
}

Job bin_job(Scene& scene) {
  const auto result = scene.add(f32, kopix::binned_shape(scene.source.shape(), {2}));
  return pixel_job(
      scene, [result, from = scene.source] { bin(Exec(), from, result, {2}); },
      [](const Region& from, const Position& at) { return reference::bin(from, f32, {2}, at); });
}

Job resize_job(Scene& scene, Resampling method) {
  const auto from = scene.source;
  const auto result =
      scene.add(from.type(), {from.frames(), from.rows() * 2 / 3, from.cols() * 2 / 3, from.channels()});
  return pixel_job(
      scene, [=] { resize(Exec(), from, result, {method}); },
      [=](const Region& part, const Position& at) {
        return reference::resize(part, region_of(result), method, at);
      });
}

Job shift_job(Scene& scene) {
  const kopix::Shift by{0.25, -1.6};
  return pixel_job(
      scene,
      [by, from = scene.source, to = scene.add(f32, scene.source.shape())] { shift(Exec(), from, by, to); },
      [by](const Region& from, const Position& at) { return reference::shift(from, f32, by, {}, at); });
}

Job combine_job(Scene& scene, int axis, Combination method) {
  const auto from = scene.source;
  const auto result = scene.add(f32, {axis == 0 ? 1 : from.frames(), axis == 1 ? 1 : from.rows(),
                                      axis == 2 ? 1 : from.cols(), from.channels()});
  return pixel_job(
      scene,
      [=] {
        if (axis == 0) combine(Exec(), from, result, {method});
        if (axis == 1) column_profile(Exec(), from, result, {method});
        if (axis == 2) row_profile(Exec(), from, result, {method});
      },
      [=](const Region& part, const Position& at) {
        return reference::combine(part, axis, f32, {method}, at);
      });
}

Job statistics_job(Scene& scene) {
  const auto from = scene.source;
  const Kokkos::View<kopix::Statistics*> frames("frames", from.frames());
  const Kokkos::View<kopix::Statistics> total("total");
  return scene.job([=, plan = kopix::StatisticsPlan(
                           Exec(), from.shape())] { statistics(Exec(), from, frames, total, plan); },
                   [=] {
                     const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), total);
                     require(found().count == from.shape().elements(), "count");
                   });
}

Job histogram_job(Scene& scene) {
  const auto from = scene.source;
  const Kokkos::View<std::int64_t*> counts("counts", 256);
  const kopix::Statistics all = statistics(Exec(), from).total;
  return scene.job([=] { histogram(Exec(), from, counts, {all.min, all.max}); },
                   [=] {
                     std::int64_t counted = 0;
                     for (const std::int64_t count : kopix::values_on_host(Exec(), counts)) counted += count;
                     require(counted == all.count, "counts");
                   });
}

Job percentile_job(Scene& scene) {
  const auto from = scene.source;
  const Kokkos::View<double*> middle("middle", 1);
  return scene.job([=, plan = kopix::PercentilePlan(
                           Exec(), {.percents = {50}})] { percentiles(Exec(), from, middle, plan); },
                   [=] {
                     // The values are spread evenly.
                     const kopix::Statistics all = statistics(Exec(), from).total;
                     const double found = kopix::values_on_host(Exec(), middle)[0];
                     require(std::abs(found - all.mean) < (all.max - all.min) / 100, "median");
                   });
}

Job rfft_job(Scene& scene) {
  const auto from = scene.source;
  const auto spectrum = scene.add(complex_type(from.type()), kopix::half_spectrum_shape(from.shape()));
  const kopix::FftPlan plan(Exec(), from.shape(), working_type(from.type()));
  return scene.job([=] { rfft(Exec(), from, spectrum, plan); },
                   [=] {
                     const kopix::Statistics all = statistics(Exec(), from).total;
                     const double constant = statistics(Exec(), spectrum.real().roi(0, 0, 1, 1)).total.sum;
                     require(std::abs(constant - all.sum) < 1e-5 * all.max * static_cast<double>(all.count),
                             "constant term");
                   });
}

struct Swept {
  std::string name;
  Job (*make)(Scene&);
  bool has_radius = false;
};

std::vector<Swept> swept_operations() {
  return {
      {"copy", copy_job},
      {"convert", convert_job},
      {"subtract", subtract_job},
      {"correct", [](Scene& scene) { return correct_job(scene, false); }},
      {"transpose", transpose_job},
      {"flip", flip_job},
      {"gaussian",
       [](Scene& scene) {
         return filter_job(
             scene, as_filter(kopix::GaussianOptions{static_cast<double>(scene.variation.radius) / 4}));
       },
       true},
      {"box",
       [](Scene& scene) {
         return filter_job(scene, as_filter(kopix::BoxOptions{2 * scene.variation.radius + 1}));
       },
       true},
      {"pipeline", [](Scene& scene) { return correct_job(scene, true); }},
      {"median", median_job},
      {"bin", bin_job},
      {"resize", [](Scene& scene) { return resize_job(scene, Resampling::linear); }},
      {"resize_area", [](Scene& scene) { return resize_job(scene, Resampling::area); }},
      {"shift", shift_job},
      {"combine_mean", [](Scene& scene) { return combine_job(scene, 0, Combination::mean); }},
      {"combine_median", [](Scene& scene) { return combine_job(scene, 0, Combination::median); }},
      {"column_profile", [](Scene& scene) { return combine_job(scene, 1, Combination::mean); }},
      {"row_profile", [](Scene& scene) { return combine_job(scene, 2, Combination::mean); }},
      {"statistics", statistics_job},
      {"histogram", histogram_job},
      {"percentiles", percentile_job},
      {"rfft", rfft_job},
  };
}

/// All have about as many bytes. Types that no detector writes get only the plain one.
std::vector<Variation> variations_for(ElementType type, bool has_radius) {
  constexpr std::int64_t frames = 16;
  constexpr std::int64_t cols = 2048;
  const std::int64_t rows = (on_gpu() ? 4096 : 128) / size_of(type);
  const std::int64_t pixels = rows * cols;
  const Shape plain{frames, rows, cols};
  const Shape rgb{frames, rows, 640, 3};
  if (type != u8 && type != u16 && type != f32) return {{"plain", plain}};
  std::vector<Variation> variations{
      {"plain", plain},
      {"channels2", {frames, rows, cols / 2, 2}},
      {"channels3", rgb},
      {"channels4", {frames, rows, cols / 4, 4}},
      {"planar3", rgb, Order::planar},
      {"left", plain, Order::left},
      {"frames_left", plain, Order::frames_left},
      {"region", plain, Order::region},
      {"odd_width", {frames, rows, 2025}, Order::dense},
      {"tiny8", {frames * pixels / 64, 8, 8}, Order::dense},
      {"tiny32", {frames * pixels / 1024, 32, 32}, Order::dense},
      {"tall", {frames, pixels / 16, 16}, Order::dense},
      {"wide", {frames, 4, pixels / 4}},
  };
  for (const std::int64_t radius : {1, 2, 8, 16, 32, 33, 64}) {
    if (has_radius) variations.push_back({"radius" + std::to_string(radius), plain, Order::padded, radius});
  }
  return variations;
}

}  // namespace

std::vector<Case> cliff_cases() {
  std::vector<Case> cases;
  for (const Swept& operation : swept_operations()) {
    for (const ElementType type : kopix::element_types) {
      for (const Variation& variation : variations_for(type, operation.has_radius)) {
        const auto make = [=] {
          Scene scene(variation, type);
          return operation.make(scene);
        };
        cases.push_back(
            {"cliffs/" + operation.name + '/' + std::string(name_of(type)) + '/' + variation.name, make, 2});
      }
    }
  }
  return cases;
}

}  // namespace bench
