#include "plan/workspace_image.hpp"

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/integers.hpp>

namespace kopix::detail {
namespace {

/// A stride of at least `long_stride` elements is rounded up to `alignment`, which adds under a sixteenth.
constexpr std::int64_t alignment = 16;
constexpr std::int64_t long_stride = 16 * alignment;

}  // namespace

std::size_t workspace_image_bytes(ElementType type, const Shape& shape) {
  constexpr std::int64_t cache_line = 128;
  const std::int64_t elements = shape.elements();
  return static_cast<std::size_t>(
      round_up((elements + elements / (long_stride / alignment)) * size_of(type), cache_line));
}

Region workspace_image(std::byte* memory, ElementType type, const PerAxis& extents, const Region& like) {
  Region image{.data = memory, .type = type, .extents = extents};
  std::int64_t stride = 1;
  for (const int axis : axes_by_distance(like)) {
    image.strides[axis] = stride < long_stride ? stride : round_up(stride, alignment);
    stride = image.strides[axis] * extents[axis];
  }
  return image;
}

}  // namespace kopix::detail
