#include <kopix/detail/region.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <utility>

#include <kopix/error.hpp>

namespace kopix::detail {
namespace {

/// Leaves room for padding, and for sums of a few byte offsets, in 64 bits.
constexpr double max_elements = 0x1p52;
constexpr std::array<std::string_view, axis_count> axis_names{"frames", "rows", "columns", "channels"};

/// Rows start on a cache line; shorter rows start on a power of two, so padding never doubles an image.
std::int64_t padded_row(std::int64_t elements, ElementType type) {
  constexpr std::int64_t cache_line = 128;
  const std::int64_t bytes = elements * size_of(type);
  const auto alignment =
      std::min(cache_line, static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(bytes))));
  return (bytes + alignment - 1) / alignment * alignment / size_of(type);
}

/// Every call checks its views, so this avoids a division. Doubles are exact up to the limit.
bool exceeds_max_elements(std::int64_t one, std::int64_t other) {
  return std::abs(static_cast<double>(one) * static_cast<double>(other)) > max_elements;
}

void check_reach(const Region& region) {
  for (int axis = 0; axis < axis_count; ++axis) {
    const std::int64_t steps = std::max<std::int64_t>(region.extents[axis] - 1, 1);
    if (exceeds_max_elements(region.strides[axis], steps)) {
      fail("ImageView", "a stride of ", region.strides[axis], " over ", region.extents[axis], " ",
           axis_names[axis], " reaches past 2^52 elements");
    }
  }
}

}  // namespace

Region Region::sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step) const {
  Region part = *this;
  part.extents[axis] = count;
  if (!part.empty() && data != nullptr) part.data += first * strides[axis] * size_of(type);
  if (count > 1) part.strides[axis] *= step;
  return part;
}

Region Region::swapped(int axis, int other) const {
  Region turned = *this;
  std::swap(turned.extents[axis], turned.extents[other]);
  std::swap(turned.strides[axis], turned.strides[other]);
  return turned;
}

std::span<std::byte> bytes_spanned(const Region& region) {
  std::byte* lowest = region.data;
  std::byte* highest = region.data;
  for (int axis = 0; axis < axis_count; ++axis) {
    const std::int64_t reach = (region.extents[axis] - 1) * region.strides[axis] * size_of(region.type);
    (reach < 0 ? lowest : highest) += reach;
  }
  return {lowest, highest + size_of(region.type)};
}

Region complex_part(const Region& region, int part) {
  Region parts = region;
  parts.type = real_type(region.type);
  if (!region.empty()) parts.data += part * size_of(parts.type);
  for (std::int64_t& stride : parts.strides) stride *= 2;
  return parts;
}

void check_shape(std::string_view operation, const Shape& shape) {
  if (shape.cols == missing_extent) {
    fail(operation, "the shape has frames = ", shape.frames, " and rows = ", shape.rows,
         ", but no columns; for one frame, write {.rows = ..., .cols = ...}");
  }
  std::int64_t elements = 1;
  for (const std::int64_t extent : per_axis(shape)) {
    if (extent < 0) fail(operation, "the shape ", shape, " has a negative extent");
    if (exceeds_max_elements(extent, elements))
      fail(operation, "the shape ", shape, " has more than 2^52 elements");
    elements *= std::max<std::int64_t>(extent, 1);
  }
}

Strides padded_strides(ElementType type, const Shape& shape, Channels channels) {
  check_shape("Image", shape);
  if (channels == Channels::planar) {
    const std::int64_t row = padded_row(shape.cols, type);
    return {.frame = shape.channels * shape.rows * row, .row = row, .col = 1, .channel = shape.rows * row};
  }
  const std::int64_t row = padded_row(shape.cols * shape.channels, type);
  return {.frame = shape.rows * row, .row = row, .col = shape.channels, .channel = 1};
}

Region make_region(const void* data, ElementType type, const Shape& shape, const Strides& strides) {
  check_shape("ImageView", shape);
  if (data == nullptr && !shape.empty()) fail("ImageView", "the pointer to a ", shape, " image is null");
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(type) != 0) {
    fail("ImageView", "the pointer ", data, " is not aligned to the ", size_of(type), " bytes of ", type);
  }
  const Region region{static_cast<std::byte*>(const_cast<void*>(data)), type, per_axis(shape),
                      per_axis(strides)};
  check_reach(region);
  return region;
}

Region make_dense_region(const void* data, ElementType type, const Shape& shape) {
  check_shape("ImageView", shape);
  return make_region(data, type, shape, dense_strides(shape));
}

Region make_pitched_region(const void* data, ElementType type, const Shape& shape, BytePitch pitch) {
  check_shape("ImageView", shape);
  if (pitch.bytes() % size_of(type) != 0) {
    fail("ImageView", "the pitch of ", pitch.bytes(), " bytes is no multiple of the ", size_of(type),
         " bytes of ", type);
  }
  const std::int64_t row = pitch.bytes() / size_of(type);
  Region region =
      make_region(data, type, shape, {.frame = 0, .row = row, .col = shape.channels, .channel = 1});
  if (std::abs(row) < shape.cols * shape.channels) {
    fail("ImageView", "the pitch of ", pitch.bytes(), " bytes is less than a row's ",
         shape.cols * shape.channels * size_of(type), " bytes");
  }
  region.strides[frame_axis] = shape.rows * row;
  check_reach(region);
  return region;
}

Region select(std::string_view operation, const Region& region, int axis, std::int64_t first,
              std::int64_t count) {
  if (first < 0 || count < 0 || count > region.extents[axis] - first) {
    fail(operation, "cannot take ", count, " ", axis_names[axis], " from index ", first, " of an image with ",
         region.extents[axis]);
  }
  return region.sliced(axis, first, count);
}

Region every_nth(const Region& region, int axis, std::int64_t step) {
  if (step < 1) fail("stepped", "the step over ", axis_names[axis], " is ", step, ", but must be at least 1");
  const std::int64_t extent = region.extents[axis];
  return region.sliced(axis, 0, extent == 0 ? 0 : (extent - 1) / step + 1, step);
}

Region rotated(const Region& region, std::int64_t degrees) {
  if (degrees % 90 != 0) fail("rotate", "the angle is ", degrees, " degrees, but must be a multiple of 90");
  Region turned = region;
  for (std::int64_t quarters = (degrees / 90 % 4 + 4) % 4; quarters > 0; --quarters) {
    turned = turned.flipped(col_axis).swapped(row_axis, col_axis);
  }
  return turned;
}

Region broadcast(const Region& region, const Shape& shape) {
  check_shape("broadcast_to", shape);
  Region repeated = region;
  repeated.extents = per_axis(shape);
  for (int axis = 0; axis < axis_count; ++axis) {
    if (region.extents[axis] == repeated.extents[axis]) continue;
    if (region.extents[axis] != 1) fail("broadcast_to", "cannot repeat ", region.shape(), " to fill ", shape);
    repeated.strides[axis] = 0;
  }
  return repeated;
}

}  // namespace kopix::detail
