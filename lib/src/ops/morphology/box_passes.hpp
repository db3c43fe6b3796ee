#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <kopix/detail/plan/window_spec.hpp>
#include <kopix/options/morphology.hpp>

namespace kopix::detail {

/// The size of the box, or of the footprint. Throws if the options are wrong.
PerAxis checked_window(std::string_view operation, const MorphologyOptions& options);

/// Boxes that together make up the window, with one for each pass. Each has two short sides or one long one,
/// or is small enough to go as a footprint. Without workspace, more of them go so.
std::vector<PerAxis> passes_for(const PerAxis& window, bool has_workspace);

/// The same work with a box's sides along the rows and columns, and a long one down the columns.
WindowSpec within_frames(const WindowSpec& box);

/// Whether a box takes less time as a footprint, as it does if the frames would leave most of a tile empty.
bool suits_footprint(const WindowSpec& box);

/// The room, in f64, for the extremes of the tiles of the window's long sides.
std::int64_t room_for_tiles(const Shape& source, const PerAxis& window);

}  // namespace kopix::detail
