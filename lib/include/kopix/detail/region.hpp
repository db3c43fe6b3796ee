#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <kopix/element_type.hpp>
#include <kopix/shape.hpp>

namespace kopix::detail {

inline constexpr int axis_count = 4;
inline constexpr int frame_axis = 0;
inline constexpr int row_axis = 1;
inline constexpr int col_axis = 2;
inline constexpr int channel_axis = 3;
using PerAxis = std::array<std::int64_t, axis_count>;

/// An ImageView without its C++ types: what the planner and the precompiled kernels take.
struct Region {
  std::byte* data = nullptr;
  ElementType type = ElementType::u8;
  PerAxis extents{};
  PerAxis strides{};

  [[nodiscard]] Shape shape() const { return {extents[0], extents[1], extents[2], extents[3]}; }
  [[nodiscard]] bool empty() const { return shape().empty(); }

  /// `count` indices of one axis, from `first` in steps of `step`. The caller has checked the range.
  [[nodiscard]] Region sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
  [[nodiscard]] Region flipped(int axis) const { return sliced(axis, extents[axis] - 1, extents[axis], -1); }
  [[nodiscard]] Region swapped(int axis, int other) const;
};

inline PerAxis per_axis(const Shape& shape) {
  return {shape.frames, shape.rows, shape.cols, shape.channels};
}

inline PerAxis per_axis(const Strides& strides) {
  return {strides.frame, strides.row, strides.col, strides.channel};
}

/// From the lowest byte of a region that is not empty to its highest, gaps included.
std::span<std::byte> bytes_spanned(const Region& region);

/// The real (0) or imaginary (1) parts of a complex region.
Region complex_part(const Region& region, int part);

/// Refuses negative extents and shapes whose bytes 64 bits cannot count.
void check_shape(std::string_view operation, const Shape& shape);

/// The strides of an Image.
Strides padded_strides(ElementType type, const Shape& shape, Channels channels);

// The checked forms behind ImageView's constructors and methods.
Region make_region(const void* data, ElementType type, const Shape& shape, const Strides& strides);
Region make_dense_region(const void* data, ElementType type, const Shape& shape);
Region make_pitched_region(const void* data, ElementType type, const Shape& shape, BytePitch pitch);
Region select(std::string_view operation, const Region& region, int axis, std::int64_t first,
              std::int64_t count);
Region every_nth(const Region& region, int axis, std::int64_t step);
Region rotated(const Region& region, std::int64_t degrees);
Region broadcast(const Region& region, const Shape& shape);

}  // namespace kopix::detail
