#pragma once

#include <array>
#include <cstdint>
#include <ostream>
#include <string_view>

#include <kopix/detail/plan/walk.hpp>

namespace kopix::detail {

enum class MapPath : std::uint8_t {
  flat,       ///< one contiguous run
  rows,       ///< many contiguous runs
  repeating,  ///< contiguous runs, along which all sources but the first have stride 0
  general,    ///< some operand is not contiguous along the destination's innermost axis
};

MapPath choose_path(const Walk& walk);
std::string_view name_of(MapPath path);

/// Returns an axis along which a source that is too large for the caches repeats, as a dark frame does over a
/// stack. Returns 0 if there is none.
int axis_of_reuse(const Walk& walk);

/// A chunk is a piece of a row that up to `max_lanes` neighbouring threads work on. Each of them takes
/// `packs_per_lane` packs of `pack` elements.
struct ChunkShape {
  int pack = 1;
  int packs_per_lane = 1;
  int max_lanes = 1;
};

struct MapPlan {
  MapPath path = MapPath::flat;
  int lanes = 1;
  /// Elements that packs keep clear of each end of a row; see word_overreach.
  int margin = 0;
  std::int64_t chunk_length = 0;
  /// The walk's extents, with the innermost counted in chunks.
  PerAxis counts{};
  /// The axes in the order that work is numbered, fastest first.
  std::array<int, axis_count> order{0, 1, 2, 3};

  [[nodiscard]] std::int64_t work_items() const {
    return lanes * counts[0] * counts[1] * counts[2] * counts[3];
  }
};

MapPlan plan_map(const Walk& walk, const ChunkShape& chunk);

std::ostream& operator<<(std::ostream& out, const MapPlan& plan);

}  // namespace kopix::detail
