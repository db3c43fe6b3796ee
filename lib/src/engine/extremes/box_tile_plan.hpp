#pragma once

#include <cstdint>

#include <kopix/detail/plan/window_spec.hpp>

namespace kopix::detail {

/// The elements in a row of a tile, halo included.
inline constexpr int box_tile_width = 256;
/// A thread makes a run of results along one axis for a pack of lines.
inline constexpr int box_run = 8;
inline constexpr int max_box_bundle = 16;

struct BoxTileShape {
  int pack;
  int rows;

  [[nodiscard]] constexpr int items() const { return box_tile_width / pack * (rows / box_run); }
};

/// A pack fills four registers, each of which holds two elements of up to 16 bits. Other integers are
/// compared as f64.
constexpr BoxTileShape box_tile_shape(ElementType type) {
  if (size_of(type) < 4) return {.pack = 8, .rows = 64};
  return {.pack = 4, .rows = type == ElementType::f32 ? 32 : 16};
}

/// How teams divide a box of one frame among them. A row of a tile holds `bundle` channels of each column.
struct BoxTilePlan {
  /// Turned so that the columns are the source's faster axis, and go forwards.
  WindowSpec window;
  int bundle = 1;
  /// The columns of results in a tile, and how many of the first tile's lie before the destination.
  int cols = 0;
  int lead = 0;
  /// The unused elements at the start of a tile's row, which align the source's packs.
  int skew = 0;
  bool loads_packs = false;
  /// Whether those are aligned. The destination's must be, and it must have the source's type.
  bool is_aligned = false;
  bool stores_packs = false;

  /// A region without data that has an element for each tile.
  [[nodiscard]] Region grid() const;
};

BoxTilePlan plan_box_tiles(WindowSpec window);

}  // namespace kopix::detail
