#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <kopix/kopix.hpp>

#include "device.hpp"
#include "job.hpp"

// The images of one case of the sweep, in any type and layout.

namespace bench {

enum class Order : std::uint8_t {
  padded,
  dense,
  planar,
  /// Each frame is LayoutLeft.
  left,
  /// The whole stack is LayoutLeft, so frames are its fastest axis.
  frames_left,
  /// Misaligned, with an odd pitch.
  region,
  /// Sources are padded rows, and the result is `left`.
  right_to_left,
};

struct Variation {
  std::string name;
  kopix::Shape shape;
  Order order = Order::padded;
  Values values = Values::full_range;
  /// Whether the other images differ in type from what the operation usually gets.
  bool mixes_types = false;
  /// Of a window, where it is not the operation's usual one.
  std::int64_t radius = 0;
};

inline kopix::Strides strides_in(Order order, ElementType type, const kopix::Shape& shape) {
  const auto [frames, rows, cols, channels] = shape;
  const std::int64_t odd_pitch = (cols * channels + 4) | 1;
  switch (order) {
    case Order::padded:
    case Order::right_to_left:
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

class Scene {
 public:
  Scene(Variation variation, ElementType type) : m_variation(std::move(variation)) {
    m_source = allocate(type, m_variation.shape, m_variation.order);
    m_sources.push_back(randomised(m_source, 100, 200, m_variation.values));
  }

  [[nodiscard]] kopix::ImageView<void> source() const { return m_source; }
  [[nodiscard]] std::int64_t radius_or(std::int64_t usual) const {
    return m_variation.radius > 0 ? m_variation.radius : usual;
  }
  [[nodiscard]] ElementType type_for(ElementType usual) const {
    if (!m_variation.mixes_types) return usual;
    return usual == ElementType::f32 ? ElementType::u16 : ElementType::f32;
  }

  kopix::ImageView<void> add_source(ElementType type, const kopix::Shape& shape, double low, double high) {
    const kopix::ImageView<void> view = allocate(type, shape, m_variation.order);
    m_sources.push_back(randomised(view, low, high, Values::bounded));
    return view;
  }

  kopix::ImageView<void> add_result(ElementType type, const kopix::Shape& shape) {
    const kopix::ImageView<void> view =
        allocate(type, shape, m_variation.order == Order::right_to_left ? Order::left : m_variation.order);
    m_result = region_of(view);
    randomise(is_complex(type) ? kopix::detail::complex_part(m_result, 0) : m_result);
    return view;
  }

  kopix::ImageView<void> add_result_alike() {
    return add_result(type_for(m_source.type()), m_source.shape());
  }

  /// Gives a job the scene's images. Only the end of the result is checked, which keeps the sweep quick.
  [[nodiscard]] Job complete(Job job) const {
    job.sources = m_sources;
    job.destination = m_result;
    job.call = [call = job.call, memory = m_memory] { call(); };
    // One frame cannot be checked alone if it depends on its neighbours.
    job.checked_slices = job.filter.depth.values().empty() ? 1 : 0;
    return job;
  }

 private:
  kopix::ImageView<void> allocate(ElementType type, const kopix::Shape& shape, Order order) {
    const kopix::Strides strides = strides_in(order, type, shape);
    const auto first = static_cast<std::int64_t>(order == Order::region ? 3 - m_memory.size() % 3 : 0);
    const std::int64_t span = 1 + (shape.frames - 1) * strides.frame + (shape.rows - 1) * strides.row +
                              (shape.cols - 1) * strides.col + (shape.channels - 1) * strides.channel;
    const kopix::Image<void>& memory = m_memory.emplace_back("image", type, kopix::Shape{1, 1, first + span});
    return {memory.roi(0, first, 1, span).data(), type, shape, strides};
  }

  Variation m_variation;
  std::vector<kopix::Image<void>> m_memory;
  kopix::ImageView<void> m_source;
  std::vector<Region> m_sources;
  Region m_result;
};

}  // namespace bench
