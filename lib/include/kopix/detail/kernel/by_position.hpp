#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/plan/integers.hpp>

// For work that depends on where it lies, such as windows and borders. A thread takes one position.

namespace kopix::detail {

/// Indices by axis.
using Indices = std::int64_t[axis_count];

template <class Body>
struct PositionKernel {
  /// The extents, fastest first, and each axis's place among them.
  FastDivisor counts[axis_count - 1];
  int places[axis_count];
  Indices first;
  Body body;

  KOPIX_INLINE void operator()(int number) const {
    const Division one = counts[0].divide(number);
    const Division two = counts[1].divide(one.quotient);
    const Division three = counts[2].divide(two.quotient);
    Indices at;
    KOPIX_UNROLL
    for (int axis = 0; axis < axis_count; ++axis) {
      const int inner = places[axis] == 0 ? one.remainder : two.remainder;
      const int outer = places[axis] == 2 ? three.remainder : three.quotient;
      at[axis] = first[axis] + static_cast<std::uint32_t>(places[axis] < 2 ? inner : outer);
    }
    body(at);
  }
};

/// Reaches the elements of a region by their indices.
template <class T>
class Indexed {
 public:
  explicit Indexed(const Region& region) : m_data(reinterpret_cast<T*>(region.data)) {
    std::ranges::copy(region.strides, m_strides);
  }

  KOPIX_INLINE T& operator[](const Indices& at) const {
    return m_data[at[0] * m_strides[0] + at[1] * m_strides[1] + at[2] * m_strides[2] + at[3] * m_strides[3]];
  }

 private:
  T* m_data;
  Indices m_strides = {};
};

/// Calls body(at) for each element of `part`, in the order of its memory; `first` is its first element's
/// place.
template <int MinBlocks = 1, class Exec, class Body>
void for_each_position(const Exec& exec, std::string_view operation, const Region& part, const PerAxis& first,
                       const Body& body) {
  if (part.empty()) return;
  if (part.shape().elements() > max_work_items) {
    const auto axis = static_cast<int>(std::ranges::max_element(part.extents) - part.extents.begin());
    const std::int64_t half = part.extents[axis] / 2;
    PerAxis middle = first;
    middle[axis] += half;
    for_each_position<MinBlocks>(exec, operation, part.sliced(axis, 0, half), first, body);
    return for_each_position<MinBlocks>(exec, operation, part.sliced(axis, half, part.extents[axis] - half),
                                        middle, body);
  }
  std::array<int, axis_count> order{channel_axis, col_axis, row_axis, frame_axis};
  std::ranges::sort(order, {}, [&](int axis) { return std::abs(part.strides[axis]); });
  PositionKernel<Body> kernel{{}, {}, {first[0], first[1], first[2], first[3]}, body};
  for (int place = 0; place < axis_count; ++place) {
    kernel.places[order[place]] = place;
    if (place < axis_count - 1) kernel.counts[place] = FastDivisor(part.extents[order[place]]);
  }
  launch_items<256, MinBlocks>(exec, {operation, "positions"}, part.shape().elements(), kernel);
}

}  // namespace kopix::detail
