#pragma once

#include <cstdint>

#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/kernel/by_position.hpp>

namespace kopix::detail {

/// The pointer, element type and strides of a region, in a form that a kernel can hold. Strides and offsets
/// count elements.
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

  /// The offset of row 0 and column 0 in the frame and channel of `at`.
  [[nodiscard]] KOPIX_INLINE std::int64_t plane(const Indices& at) const {
    return at[frame_axis] * frame + at[channel_axis] * channel;
  }
  [[nodiscard]] KOPIX_INLINE std::int64_t offset(const Indices& at) const {
    return plane(at) + at[row_axis] * row + at[col_axis] * col;
  }

  /// Loads one element of any type. `at` must lie inside the image.
  [[nodiscard]] KOPIX_INLINE double load(const Indices& at) const { return load_at(offset(at)); }

  [[nodiscard]] KOPIX_INLINE double load_at(std::int64_t place) const {
    return AnyTypeAs<double>::gather<1, 1>(operand,
                                           [&](int, int) KOPIX_INLINE_LAMBDA { return place; })[0][0];
  }

  /// Loads Rows elements of one column, from `top` downwards. Only the first `count` need lie inside the
  /// image, since the last of those is repeated for the rest.
  template <int Rows>
  [[nodiscard]] KOPIX_INLINE Block<double, 1, Rows> load_column(const Indices& top, int count) const {
    const std::int64_t first = offset(top);
    return AnyTypeAs<double>::gather<1, Rows>(
        operand, [&](int i, int) KOPIX_INLINE_LAMBDA { return first + smaller(i, count - 1) * row; });
  }

  /// Stores one element, rounded and saturated to the image's type.
  KOPIX_INLINE void store(const Indices& at, double value) const {
    const std::int64_t place = offset(at);
    AnyTypeAs<double>::scatter(
        operand, Block<double, 1, 1>{{{value}}}, [](int, int) KOPIX_INLINE_LAMBDA { return true; },
        [&](int, int) KOPIX_INLINE_LAMBDA { return place; });
  }
};

}  // namespace kopix::detail
