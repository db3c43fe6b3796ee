#pragma once

#include <cstddef>

#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// The room for a workspace_image with that many elements, in any order of axes. It keeps what follows
/// aligned.
std::size_t workspace_image_bytes(ElementType type, const Shape& shape);

/// An image between two passes. Its axes have the order of those of `like`, and its long rows are aligned.
Region workspace_image(std::byte* memory, ElementType type, const PerAxis& extents, const Region& like);

}  // namespace kopix::detail
