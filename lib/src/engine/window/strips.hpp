#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/kernel/by_position.hpp>

// For windows that are not separable. A thread takes a strip: a few rows of one column. Neighbouring lanes
// take neighbouring elements, so single loads coalesce at any offset and for any channel count, and the first
// cache serves the overlap between windows.

namespace kopix::detail {

/// A region as a kernel holds it, with a run-time type.
struct DeviceImage {
  Operand operand;
  std::int64_t frame;
  std::int64_t row;
  std::int64_t col;
  std::int64_t channel;

  explicit DeviceImage(const Region& region)
      : operand{region.data, region.type},
        frame(region.strides[frame_axis]),
        row(region.strides[row_axis]),
        col(region.strides[col_axis]),
        channel(region.strides[channel_axis]) {}

  /// The offset of the first pixel of a frame and channel.
  [[nodiscard]] KOPIX_INLINE std::int64_t plane(const Indices& at) const {
    return at[frame_axis] * frame + at[channel_axis] * channel;
  }
  [[nodiscard]] KOPIX_INLINE std::int64_t offset(const Indices& at) const {
    return plane(at) + at[row_axis] * row + at[col_axis] * col;
  }
};

/// Stores the first `rows` results of a strip, each with Group neighbouring elements.
template <class Destination, class Result, int Group, int Rows>
KOPIX_INLINE void store_strip(const DeviceImage& destination, std::int64_t first, int rows,
                              const Block<Result, Group, Rows>& results) {
  Destination::scatter(
      destination.operand, results, [&](int i, int) KOPIX_INLINE_LAMBDA { return i < rows; },
      [&](int i, int j) KOPIX_INLINE_LAMBDA { return first + i * destination.row + j; });
}

KOPIX_INLINE double load_one(const DeviceImage& source, std::int64_t offset) {
  return AnyTypeAs<double>::gather<1, 1>(source.operand,
                                         [&](int, int) KOPIX_INLINE_LAMBDA { return offset; })[0][0];
}

KOPIX_INLINE void store_one(const DeviceImage& destination, std::int64_t offset, double value) {
  store_strip<AnyTypeAs<double>>(destination, offset, 1, Block<double, 1, 1>{{{value}}});
}

template <class Body>
struct StripKernel {
  Body body;
  std::int64_t rows;

  KOPIX_INLINE void operator()(const Indices& strip) const {
    const Indices at{strip[frame_axis], strip[row_axis] * Body::rows, strip[col_axis], strip[channel_axis]};
    body(at, static_cast<int>(smaller<std::int64_t>(rows - at[row_axis], Body::rows + 0)));
  }
};

/// Calls body(at, rows) for each strip of up to Body::rows rows of the destination. Body::blocks blocks
/// of 256 threads must fit a multiprocessor: left to itself, nvcc takes twice the registers that pay.
template <class Exec, class Body>
void for_each_strip(const Exec& exec, std::string_view operation, const Region& destination,
                    const Body& body) {
  const std::int64_t rows = destination.extents[row_axis];
  Region strips = destination;
  strips.extents[row_axis] = divide_up(rows, Body::rows);
  for_each_position<Body::blocks>(exec, operation, strips, {}, StripKernel<Body>{body, rows});
}

/// Whether a job should swap rows and columns: so that its strips lie across the destination's memory, unless
/// they would then be nearly empty.
inline bool gains_by_turning(const Region& destination) {
  constexpr std::int64_t few = 4;
  constexpr std::int64_t many = 64;
  const std::int64_t rows = destination.extents[row_axis];
  const std::int64_t cols = destination.extents[col_axis];
  if (std::min(rows, cols) <= few && std::max(rows, cols) >= many) return rows < cols;
  return rows > 1 && std::abs(destination.strides[row_axis]) < std::abs(destination.strides[col_axis]);
}

inline Region transposed_if(bool wanted, const Region& region) {
  return wanted ? region.swapped(row_axis, col_axis) : region;
}

}  // namespace kopix::detail
