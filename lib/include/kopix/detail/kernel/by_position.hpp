#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <utility>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>

// A loop for kernels that need the indices of each element, such as windows and borders. Each thread takes
// one position.

namespace kopix::detail {

/// A frame, a row, a column and a channel, in the order of the axes' numbers.
using Indices = std::int64_t[axis_count];

template <class Body>
struct PositionKernel {
  /// The extents in order of rising stride. The last is not needed to take a thread's number apart.
  FastDivisor counts[axis_count - 1];
  /// For each axis, where it comes in that order.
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

/// Gives access by indices to a region whose elements are of type T.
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

/// The elements of `region`, of which the first has the indices `first`.
struct PositionRange {
  Region region;
  PerAxis first;

  /// Splits the longest axis.
  [[nodiscard]] std::pair<PositionRange, PositionRange> halves() const {
    const auto axis = static_cast<int>(std::ranges::max_element(region.extents) - region.extents.begin());
    const std::int64_t half = region.extents[axis] / 2;
    PerAxis middle = first;
    middle[axis] += half;
    return {{region.sliced(axis, 0, half), first},
            {region.sliced(axis, half, region.extents[axis] - half), middle}};
  }
};

/// Calls body(at) for each element of `region`, whose first element has the indices `first`. Neighbouring
/// threads take elements that are neighbours in memory.
template <int MinBlocks = 1, class Exec, class Body>
void for_each_position(const Exec& exec, std::string_view operation, const Region& region,
                       const PerAxis& first, const Body& body) {
  if (region.empty()) return;
  launch_in_parts(PositionRange{region, first}, [&](const PositionRange& range) {
    const Region& part = range.region;
    if (part.shape().elements() > max_work_items) return false;
    std::array<int, axis_count> order{channel_axis, col_axis, row_axis, frame_axis};
    std::ranges::sort(order, {}, [&](int axis) { return std::abs(part.strides[axis]); });
    PositionKernel<Body> kernel{
        {}, {}, {range.first[0], range.first[1], range.first[2], range.first[3]}, body};
    for (int place = 0; place < axis_count; ++place) {
      kernel.places[order[place]] = place;
      if (place < axis_count - 1) kernel.counts[place] = FastDivisor(part.extents[order[place]]);
    }
    launch_items<256, MinBlocks>(exec, {operation, "positions"}, part.shape().elements(), kernel);
    return true;
  });
}

}  // namespace kopix::detail
