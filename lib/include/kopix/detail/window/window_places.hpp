#pragma once

#include <kopix/detail/plan/window_spec.hpp>
#include <kopix/detail/window/device_image.hpp>
#include <kopix/detail/window/folding_border.hpp>

namespace kopix::detail {

/// The part of a WindowSpec that tells a kernel where its windows lie.
struct WindowPlaces {
  FoldingBorder frames;
  FoldingBorder rows;
  FoldingBorder cols;
  int first[channel_axis] = {};

  explicit WindowPlaces(const WindowSpec& spec)
      : frames(spec.border, spec.source.extents[frame_axis]),
        rows(spec.border, spec.source.extents[row_axis]),
        cols(spec.border, spec.source.extents[col_axis]) {
    for (int axis = 0; axis < channel_axis; ++axis) first[axis] = static_cast<int>(spec.first[axis]);
  }

  /// Where the window of the destination's element `at` starts along an axis.
  [[nodiscard]] KOPIX_INLINE int start(const Indices& at, int axis) const {
    return static_cast<int>(at[axis]) + first[axis];
  }
};

}  // namespace kopix::detail
