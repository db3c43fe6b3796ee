#pragma once

#include <span>

#include <kopix/detail/plan/window_spec.hpp>

#include "engine/extremes/run_extremes.hpp"
#include "engine/weights/weighted_spec.hpp"

// The passes that morphology is made of. The source's type must be able to hold the border's value, unless
// that is NaN, which is skipped.

namespace kopix::detail {

/// Of a box within one frame, whose sides are at most max_direct_side.
template <class Exec>
void run_box_extremes(const Exec& exec, const WindowSpec& box, Extreme extreme);

/// Of a longer box of one column. `room` is that of room_for_tiles.
template <class Exec>
void run_long_extremes(const Exec& exec, const WindowSpec& line, Extreme extreme, std::span<double> room);

/// Of the places whose weight is not 0.
template <class Exec>
void run_footprint_extremes(const Exec& exec, WeightedSpec footprint, Extreme extreme);

}  // namespace kopix::detail
