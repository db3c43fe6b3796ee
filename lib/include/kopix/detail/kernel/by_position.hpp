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

/// Numbers the elements of a range, in the order of its memory.
class Positions {
 public:
  explicit Positions(const PositionRange& range) {
    const Region& part = range.region;
    std::ranges::copy(range.first, m_first);
    std::array<int, axis_count> order{channel_axis, col_axis, row_axis, frame_axis};
    std::ranges::sort(order, {}, [&](int axis) { return std::abs(part.strides[axis]); });
    for (int place = 0; place < axis_count; ++place) {
      m_places[order[place]] = place;
      if (place < axis_count - 1) m_counts[place] = FastDivisor(part.extents[order[place]]);
    }
  }

  KOPIX_INLINE void read(int number, Indices& at) const {
    const Division one = m_counts[0].divide(number);
    const Division two = m_counts[1].divide(one.quotient);
    const Division three = m_counts[2].divide(two.quotient);
    KOPIX_UNROLL
    for (int axis = 0; axis < axis_count; ++axis) {
      const int inner = m_places[axis] == 0 ? one.remainder : two.remainder;
      const int outer = m_places[axis] == 2 ? three.remainder : three.quotient;
      at[axis] = m_first[axis] + static_cast<std::uint32_t>(m_places[axis] < 2 ? inner : outer);
    }
  }

 private:
  /// The extents in order of rising stride. The last is not needed to take a number apart.
  FastDivisor m_counts[axis_count - 1];
  /// For each axis, where it comes in that order.
  int m_places[axis_count] = {};
  Indices m_first = {};
};

/// Calls launch(positions, count) for parts of a range that have at most `most` elements.
template <class Launch>
void launch_on_positions(const PositionRange& whole, std::int64_t most, const Launch& launch) {
  if (whole.region.empty()) return;
  launch_in_parts(whole, [&](const PositionRange& range) {
    const std::int64_t count = range.region.shape().elements();
    if (count <= most) launch(Positions(range), count);
    return count <= most;
  });
}

template <class Body>
struct PositionKernel {
  Positions positions;
  Body body;

  KOPIX_INLINE void operator()(int number) const {
    Indices at;
    positions.read(number, at);
    body(at);
  }
};

/// Calls body(at) for each element of `region`, whose first element has the indices `first`. Neighbouring
/// threads take elements that are neighbours in memory.
template <int MinBlocks = 1, class Exec, class Body>
void for_each_position(const Exec& exec, std::string_view operation, const Region& region,
                       const PerAxis& first, const Body& body) {
  launch_on_positions({region, first}, max_work_items, [&](const Positions& positions, std::int64_t count) {
    launch_items<256, MinBlocks>(exec, {operation, "positions"}, count,
                                 PositionKernel<Body>{positions, body});
  });
}

}  // namespace kopix::detail
