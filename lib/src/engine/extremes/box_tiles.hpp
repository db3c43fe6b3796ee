#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/window/sliver.hpp>

#include "engine/extremes/cells.hpp"
#include "engine/extremes/tuning.hpp"
#include "engine/window/column_loader.hpp"

// The least or greatest pixel of a box, for both axes in one kernel. See docs/engines/extremes.md.

namespace kopix::detail {

/// A team finds the extremes down the columns straight from memory, and keeps them in scratch. It then finds
/// those along the rows in place, and stores them. The scratch is in slabs: a pack of rows for each element.
template <class Exec, class Cells, bool IsSmall>
class BoxTiles : public AlignedByKokkos {
  using Source = typename Cells::Source;
  using Value = typename Cells::Value;
  using Lines = typename Cells::Lines;
  using Run = typename Cells::Run;
  static constexpr BoxTileShape shape = Cells::shape;
  static constexpr int pack = shape.pack;
  static constexpr int packs = box_tile_width / pack;
  static constexpr int items = shape.items();
  static constexpr int slabs = shape.rows / pack;
  /// A gap after every eighth element and an odd pitch avoid bank conflicts along both axes.
  static constexpr int pitch = box_tile_width + box_tile_width / 8 + 1;

 public:
  static constexpr BoxTileTuning tuning = box_tile_tuning<Exec>(shape);
  /// It ends with room for what run_extremes loads past the last slab, and does not use.
  static constexpr int scratch_bytes = (slabs * pitch + 4 * max_box_bundle) * sizeof(Lines);

  BoxTiles(const BoxTilePlan& plan, const Positions& tiles, Extreme extreme)
      : m_cells(extreme, plan.window.source.type),
        m_source(plan.window, m_cells.constant(plan.window.border_value)),
        m_destination(plan.window.destination),
        m_tiles(tiles),
        m_bundle(plan.bundle),
        m_channels(plan.window.destination.extents[channel_axis]),
        m_result_rows(static_cast<int>(plan.window.destination.extents[row_axis])),
        m_result_cols(static_cast<int>(plan.window.destination.extents[col_axis])),
        m_height(static_cast<int>(plan.window.size[row_axis])),
        m_width(static_cast<int>(plan.window.size[col_axis])),
        m_cols(plan.cols),
        m_lead(plan.lead),
        m_skew(plan.skew),
        m_margin(plan.is_aligned ? 0 : word_overreach),
        m_loads_packs(plan.loads_packs),
        m_stores_packs(plan.stores_packs) {}

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    constexpr int turns = items / Team::threads;
    static_assert(turns == 1 || Team::threads == 1);
    Indices at;
    m_tiles.read(team.number(), at);
    const int left = static_cast<int>(at[col_axis]) * m_cols - m_lead;
    const std::int64_t channel = at[channel_axis] * m_bundle.divisor();
    const Tile tile{reinterpret_cast<Lines*>(team.scratch()),
                    static_cast<int>(at[frame_axis]),
                    static_cast<int>(at[row_axis]) * shape.rows,
                    left,
                    channel,
                    smaller(m_cols, m_result_cols - left),
                    static_cast<int>(smaller<std::int64_t>(m_channels - channel, m_bundle.divisor()))};
    for (int turn = 0; turn < turns; ++turn) down_columns(tile, turn + computed_here(team.lane()));
    team.barrier();
    // A GPU's thread has one item. A host takes them from left to right, so none overwrites another's input.
    for (int turn = 0; turn < turns; ++turn) along_rows(team, tile, turn + computed_here(team.lane()));
    team.barrier();
    for (int turn = 0; turn < turns; ++turn) store(tile, turn + computed_here(team.lane()));
  }

 private:
  struct Tile {
    Lines* scratch;
    /// The indices of its first result, which may lie left of the destination.
    int frame;
    int top;
    int left;
    std::int64_t channel;
    /// How many columns and channels it has before the destination's end.
    int cols;
    int channels;

    [[nodiscard]] KOPIX_INLINE Lines& lines(unsigned slab, unsigned element) const {
      return scratch[slab * pitch + element + element / 8];
    }
  };

  /// The elements of a tile's row from `first` up to `end`. Those from `first_packed` up to `end_packed` go
  /// in packs. The others go one by one, and all lanes share them, so that an edge holds up no warp for long.
  struct Elements {
    int first;
    int end;
    int first_packed;
    int end_packed;

    /// Packs may hold what lies from `lowest` up to `highest`.
    KOPIX_INLINE Elements(int from, int to, bool has_packs, int lowest, int highest) : first(from), end(to) {
      first_packed = (larger(lowest, 0) + pack - 1) & -pack;
      end_packed = smaller(highest, to + pack - 1) & -pack;
      if (!has_packs || first_packed >= end_packed) first_packed = end_packed = from;
    }

    [[nodiscard]] KOPIX_INLINE bool is_packed(int element) const {
      return element >= first_packed && element < end_packed;
    }

    template <class Visit>
    KOPIX_INLINE void for_each_single(int lane, const Visit& visit) const {
      const int before = larger(first_packed - first, 0);
      KOPIX_NO_UNROLL
      for (int number = lane; number < before + larger(end - end_packed, 0); number += packs)
        visit(number < before ? first + number : end_packed + number - before);
    }
  };

  KOPIX_INLINE void down_columns(const Tile& tile, unsigned item) const {
    const auto run = static_cast<int>(item / packs);
    const auto lane = static_cast<int>(item % packs);
    if (tile.top + run * box_run >= m_result_rows) return;
    const WindowPlaces& places = m_source.places();
    const int top = tile.top + run * box_run + places.first[row_axis];
    const int left = tile.left + places.first[col_axis];
    const int bundle = m_bundle.divisor();
    const auto element_at = [&](int col) KOPIX_INLINE_LAMBDA {
      return m_skew + smaller(larger(col - left, -box_tile_width), box_tile_width) * bundle;
    };
    const Elements elements(m_skew, m_skew + (tile.cols + m_width - 1) * bundle,
                            m_loads_packs && tile.channels == bundle, element_at(0) + m_margin,
                            element_at(places.cols.extent()) - m_margin);

    if (elements.is_packed(lane * pack)) {
      // The first pack may start a little before the tile's first column.
      const auto [col, channel] = m_bundle.divide(lane * pack - m_skew + pack * bundle);
      const Indices at{tile.frame, 0, left + col - pack, tile.channel + channel};
      const std::int64_t offset = m_source.image().offset(at);
      const Run columns =
          Cells::turned(run_extremes<IsSmall>(m_height, [&](int from, auto count) KOPIX_INLINE_LAMBDA {
            return load_packs<decltype(count)::value>(offset, top + from);
          }));
      KOPIX_UNROLL
      for (int k = 0; k < box_run; ++k)
        tile.lines(run * box_run / pack + k / pack, lane * pack + k % pack) = columns[k];
    }
    elements.for_each_single(lane, [&](int element) KOPIX_INLINE_LAMBDA {
      const Division place = m_bundle.divide(element - m_skew);
      // A bundle's last channels may lie past the image's, and then repeat one.
      const auto column = m_source.column(tile.frame, left + place.quotient,
                                          tile.channel + smaller(place.remainder, tile.channels - 1));
      const auto extremes = run_extremes<IsSmall>(m_height, [&](int from, auto count) KOPIX_INLINE_LAMBDA {
        auto keys = m_source.template load<decltype(count)::value>(column, top + from);
        KOPIX_UNROLL
        for (int i = 0; i < decltype(count)::value; ++i) keys[i][0] = m_cells.key_of(keys[i][0]);
        return keys;
      });
      KOPIX_UNROLL
      for (int first = 0; first < box_run; first += pack) {
        Pack<Value, pack> keys;
        KOPIX_UNROLL
        for (int i = 0; i < pack; ++i) keys[i] = extremes[first + i][0];
        tile.lines((run * box_run + first) / pack, element) = Cells::joined(keys);
      }
    });
  }

  template <int Count>
  [[nodiscard]] KOPIX_INLINE auto load_packs(std::int64_t offset, int top) const {
    Pack<Value, pack> constant;
    KOPIX_UNROLL
    for (int j = 0; j < pack; ++j) constant[j] = m_cells.key_of(m_source.constant());
    return m_source.template load_packs<pack, Count, typename Cells::Packed>(
        offset, top, m_margin == 0, Cells::joined(constant),
        [&](auto zero, const std::uint32_t* words)
            KOPIX_INLINE_LAMBDA { return m_cells.template decoded<decltype(zero)>(words); });
  }

  template <class Team>
  KOPIX_INLINE void along_rows(const Team& team, const Tile& tile, unsigned item) const {
    const auto slab = static_cast<int>(item % slabs);
    const int step = m_bundle.divisor();
    const auto [run, channel] = m_bundle.divide(static_cast<int>(item / slabs));
    const int first = m_skew + run * box_run * step + channel;
    const bool is_wanted = run * box_run < tile.cols && tile.top + slab * pack < m_result_rows;
    Run extremes{};
    if (is_wanted) {
      extremes = run_extremes<IsSmall>(m_width, [&](int from, auto count) KOPIX_INLINE_LAMBDA {
        BlockOf<Lines, decltype(count)::value> keys;
        KOPIX_UNROLL
        for (int i = 0; i < decltype(count)::value; ++i)
          keys[i] = tile.lines(slab, first + (from + i) * step);
        return keys;
      });
    }
    team.barrier();
    if (!is_wanted) return;
    KOPIX_UNROLL
    for (int i = 0; i < box_run; ++i) tile.lines(slab, first + i * step) = extremes[i];
  }

  KOPIX_INLINE void store(const Tile& tile, unsigned item) const {
    const auto run = static_cast<int>(item / packs);
    const auto lane = static_cast<int>(item % packs);
    const int top = tile.top + run * box_run;
    const int rows = smaller(m_result_rows - top, box_run);
    if (rows <= 0) return;
    const int bundle = m_bundle.divisor();
    const int first = larger(-tile.left, 0) * bundle;
    const Elements elements(first, tile.cols * bundle, m_stores_packs && tile.channels == bundle, first,
                            tile.cols * bundle);
    const auto offset_of = [&](const Division& place) KOPIX_INLINE_LAMBDA {
      const Indices at{tile.frame, top, tile.left + place.quotient, tile.channel + place.remainder};
      return m_destination.offset(at);
    };

    if (elements.is_packed(lane * pack)) {
      Run columns;
      KOPIX_UNROLL
      for (int k = 0; k < box_run; ++k)
        columns[k] = tile.lines(run * box_run / pack + k / pack, m_skew + lane * pack + k % pack);
      const Run results = Cells::turned(columns);
      Cells::Packed::with_pointer(m_destination.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
        data += offset_of(m_bundle.divide(lane * pack));
        KOPIX_UNROLL
        for (int i = 0; i < box_run; ++i) {
          if (i < rows) m_cells.store(data + i * m_destination.row, results[i]);
        }
      });
    }
    elements.for_each_single(lane, [&](int element) KOPIX_INLINE_LAMBDA {
      const Division place = m_bundle.divide(element);
      if (place.remainder >= tile.channels) return;
      Block<Value, 1, box_run> results;
      KOPIX_UNROLL
      for (int start = 0; start < box_run; start += pack) {
        const Pack<Value, pack> keys =
            Cells::split(tile.lines((run * box_run + start) / pack, m_skew + element));
        KOPIX_UNROLL
        for (int i = 0; i < pack; ++i) results[start + i][0] = m_cells.value_of(keys[i]);
      }
      SliverWriter{m_destination, offset_of(place), m_destination.row, rows}.store_all<AnyTypeAs<double>>(
          results);
    });
  }

  Cells m_cells;
  ColumnLoader<Source> m_source;
  DeviceImage m_destination;
  Positions m_tiles;
  FastDivisor m_bundle;
  std::int64_t m_channels;
  int m_result_rows;
  int m_result_cols;
  int m_height;
  int m_width;
  int m_cols;
  int m_lead;
  int m_skew;
  /// The elements at each end of the source's rows that a pack must keep away from.
  int m_margin;
  bool m_loads_packs;
  bool m_stores_packs;
};

template <class Cells, bool IsSmall = false, class Exec>
void run_box_tiles(const Exec& exec, const BoxTilePlan& plan, Extreme extreme) {
  using Kernel = BoxTiles<Exec, Cells, IsSmall>;
  constexpr BoxTileTuning tuning = Kernel::tuning;
  constexpr int teams = teams_that_fit(tuning.teams, tuning.threads, Kernel::scratch_bytes);
  launch_on_positions({plan.grid(), {}}, max_work_items, [&](const Positions& tiles, std::int64_t count) {
    launch_teams<tuning.threads, teams>(exec, {plan.window.operation, "box"}, count, Kernel::scratch_bytes,
                                        Kernel(plan, tiles, extreme));
  });
}

}  // namespace kopix::detail
