#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <ostream>

#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/walk.hpp>

// A team takes a tile: a box over up to three axes of the walk. It copies each source's part into scratch as
// it lies in memory, and then picks the destination's packs out of scratch, element by element.

namespace kopix::detail {

/// Rows up to this long, such as the channels of a pixel, join their neighbours in one run.
inline constexpr int max_group = 128;

struct RelayoutTuning {
  /// Elements per pack of the destination.
  int pack = 1;
  /// Tiles meet at multiples of this many elements in the destination; a multiple of `pack`.
  int alignment = 1;
  int packs_per_item = 1;
  /// The bytes of source elements that a tile should hold, not counting gaps and padding.
  int tile_bytes = 0;
  int max_staged_bytes = 0;
  /// If not 0, a plain transposition into unaligned rows takes longer tiles of this many bytes, which meet at
  /// multiples of two packs.
  int unaligned_tile_bytes = 0;
};

/// Channel c of the destination comes from channel `source_of(c)` of a source with `source_channels`.
struct ChannelOrder {
  static constexpr int max_channels = 16;

  std::int64_t source_channels = 0;
  /// Four bits per channel.
  std::uint64_t nibbles = 0;
};

/// One axis of a tile. An absent one has a single index.
struct TileAxis {
  int axis = -1;
  /// Indices in a whole tile, and in the walk.
  int extent = 1;
  std::int64_t total = 1;
};

/// The axes of a tile as the destination sees them. A group, such as a pixel's channels, and the columns make
/// one contiguous run.
enum TileRole : std::uint8_t { group_role, column_role, row_role, layer_role, tile_roles };

/// A source's part of a tile: lines, each one contiguous run. In scratch every line keeps its address modulo
/// vector_bytes, so vectors move unchanged and an element's place is linear in its indices.
struct StagedSource {
  /// The outermost axis of a run, and the bytes per index of it; negative if the run goes backwards.
  TileAxis along;
  int unit_bytes = 0;
  int vectors_per_line = 0;
  std::array<TileAxis, 2> across;
  std::array<int, 2> line_pitches{};
  /// The bytes from a line's lowest address to its first element.
  int origin = 0;
  /// The distances in scratch for each TileRole.
  std::array<int, tile_roles> pitches{};
  /// Where its lines start in scratch, before padding.
  int start = 0;
};

struct RelayoutPlan {
  /// Indices from one tile to the next, and tiles, along each axis of the walk.
  PerAxis steps{1, 1, 1, 1};
  PerAxis counts{};
  /// The axes in the order that tiles are numbered, fastest first.
  std::array<int, axis_count> order{0, 1, 2, 3};
  std::array<TileAxis, tile_roles> roles;
  /// A tile's part of a run starts and ends at multiples of this many elements in memory.
  int alignment = 1;
  /// Whether some runs of the destination have an unaligned head or tail.
  bool ragged = false;
  int items_per_run = 1;
  std::array<StagedSource, max_sources> sources;
  ChannelOrder channel_order;
  /// The role that channel_order applies to; tile_roles if none.
  TileRole reordered = tile_roles;
  /// Scratch for the lines of all sources, before padding.
  int staged_bytes = 0;

  [[nodiscard]] std::int64_t tiles() const { return counts[0] * counts[1] * counts[2] * counts[3]; }
};

/// Whether the operands are contiguous along different axes.
bool needs_relayout(const Walk& walk);

/// Returns nothing unless both the sources and the destination have long contiguous runs.
std::optional<RelayoutPlan> plan_relayout(const Walk& walk, const RelayoutTuning& tuning);

/// Plans a copy that reorders channels. The walk must have one source, and be made with TrackChannel::apart.
std::optional<RelayoutPlan> plan_reordering(const Walk& walk, const RelayoutTuning& tuning,
                                            const ChannelOrder& order);

std::ostream& operator<<(std::ostream& out, const RelayoutPlan& plan);

}  // namespace kopix::detail
