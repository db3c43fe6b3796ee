#pragma once

#include <cstdint>
#include <string_view>

#include <kopix/detail/kernel/border.hpp>
#include <kopix/detail/window/device_image.hpp>

#include "engine/window/entries.hpp"
#include "engine/window/median_plan.hpp"

// A team computes a tile of results in one channel. It sees the pixels that their windows cover as
// keys, so that one kernel serves all element types of a width.

namespace kopix::detail {

/// The types that are read as keys of type Key. Keys of 64 bits are those of doubles, and serve any source.
template <class Key>
using KeyedTypes = std::conditional_t<
    sizeof(Key) == 2, Access<Key, std::uint16_t, std::uint8_t, std::int16_t>,
    std::conditional_t<sizeof(Key) == 4, Access<Key, float, std::uint32_t, std::int32_t>, AnyTypeAs<double>>>;

/// NaN has the key 0, which no other floating-point value has.
template <class Key, class T>
KOPIX_INLINE Key tile_key_of(T element) {
  const std::conditional_t<sizeof(Key) == 8, double, T> value = element;
  if constexpr (std::is_floating_point_v<T>) {
    if (Kokkos::isnan(value)) return 0;
  }
  return key_of(value);
}

/// What all tiles of a launch share.
template <class Key>
struct TiledSource {
  DeviceImage image;
  BorderMap frame_map;
  BorderMap row_map;
  BorderMap col_map;
  /// The pixel of the source at which the window of the destination's first pixel starts.
  Origin corner;
  /// The key of a constant border.
  Key constant;
  MedianPlan plan;
  FastDivisor pixel_rows;
  FastDivisor pixel_cols;
  FastDivisor result_rows;
  FastDivisor result_cols;

  /// The keys must hold the border's value exactly.
  TiledSource(const Region& source, const Origin& origin, Border border, double border_value,
              const MedianPlan& tiles)
      : image(source),
        frame_map(border, source.extents[frame_axis]),
        row_map(border, source.extents[row_axis]),
        col_map(border, source.extents[col_axis]),
        corner{origin.row - tiles.row.window / 2, origin.col - tiles.col.window / 2,
               origin.frame - tiles.frame.window / 2},
        constant(tile_key_of<Key>(border_value)),
        plan(tiles),
        pixel_rows(tiles.row.pixels),
        pixel_cols(tiles.col.pixels),
        result_rows(tiles.row.results),
        result_cols(tiles.col.results) {
    if constexpr (sizeof(Key) < 8) {
      with_type(source.type, [&](auto zero) {
        if constexpr (sizeof(zero) <= sizeof(Key))
          constant = tile_key_of<Key>(narrow<decltype(zero)>(border_value));
      });
    }
  }
};

template <class Key>
class MedianTile {
 public:
  /// The tile whose first result is `first`. It ends with a barrier.
  template <class Team>
  KOPIX_INLINE MedianTile(const Team& team, const TiledSource<Key>& source, const Indices& first)
      : m_source(source),
        m_offsets(reinterpret_cast<std::int64_t*>(team.scratch() + source.plan.offsets_at)) {
    const MedianPlan& plan = source.plan;
    // The border is applied once for each row and column, and not for each pixel.
    KOPIX_NO_UNROLL
    for (int i = team.lane(); i < plan.pixel_rows + plan.col.pixels; i += Team::threads) {
      if (i < plan.pixel_rows) {
        const auto [deep, down] = frame_and_row(i);
        const std::int64_t frame = source.frame_map(first[frame_axis] + source.corner.frame + deep);
        const std::int64_t row = source.row_map(first[row_axis] + source.corner.row + down);
        const Indices start{frame, row, 0, first[channel_axis]};
        m_offsets[i] =
            frame == BorderMap::outside || row == BorderMap::outside ? outside : source.image.offset(start);
      } else {
        const std::int64_t col = source.col_map(first[col_axis] + source.corner.col + i - plan.pixel_rows);
        m_offsets[i] = col == BorderMap::outside ? outside : col * source.image.col;
      }
    }
    team.barrier();
  }

  [[nodiscard]] KOPIX_INLINE const MedianPlan& plan() const { return m_source.plan; }
  [[nodiscard]] KOPIX_INLINE int pixels() const { return plan().pixel_rows * plan().col.pixels; }

  /// The rows of pixels are numbered through all frames. This takes such a number apart, and the next that of
  /// a row of results.
  [[nodiscard]] KOPIX_INLINE Division frame_and_row(int row) const { return m_source.pixel_rows.divide(row); }
  [[nodiscard]] KOPIX_INLINE Division result_frame_and_row(int row) const {
    return m_source.result_rows.divide(row);
  }

  /// The lowest key of a number. A key below it is NaN.
  [[nodiscard]] KOPIX_INLINE Key lowest_key() const {
    return sizeof(Key) == 8 || (sizeof(Key) == 4 && m_source.image.operand.type == ElementType::f32) ? 1 : 0;
  }

  [[nodiscard]] KOPIX_INLINE double value(Key key) const {
    if constexpr (sizeof(Key) == 8) {
      return value_of<double>(key);
    } else {
      double found = 0;
      KeyedTypes<Key>::with_pointer(m_source.image.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
        using T = std::remove_pointer_t<decltype(data)>;
        found = value_of<T>(static_cast<KeyOf<T>>(key));
      });
      return found;
    }
  }

  /// The row and column of a pixel, as a quotient and a remainder.
  [[nodiscard]] KOPIX_INLINE Division pixel(int number) const { return m_source.pixel_cols.divide(number); }

  /// Calls visit(i, pixel, key) for i = first, first + step and so on below `end`, where `pixel_of(i)` gives
  /// the row and column of the pixel. Several loads are in flight at a time.
  template <class PixelOf, class Visit>
  KOPIX_INLINE void visit_keys(int first, int end, int step, const PixelOf& pixel_of,
                               const Visit& visit) const {
    constexpr int at_once = sizeof(Key) < 8 ? 8 : 4;
    const std::int64_t* const col_offsets = m_offsets + plan().pixel_rows;
    KOPIX_NO_UNROLL
    for (; first < end; first += at_once * step) {
      Division at[at_once];
      std::int64_t offsets[at_once];
      KOPIX_UNROLL
      for (int i = 0; i < at_once; ++i) {
        at[i] = pixel_of(smaller(first + i * step, end - 1));
        offsets[i] = m_offsets[at[i].quotient] + col_offsets[at[i].remainder];
      }
      Key keys[at_once];
      KeyedTypes<Key>::with_pointer(m_source.image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
        // Past a constant border it loads the first pixel and discards it, which needs no branch.
        KOPIX_UNROLL
        for (int i = 0; i < at_once; ++i)
          keys[i] = tile_key_of<Key>(data[inside(offsets[i]) ? offsets[i] : 0]);
      });
      KOPIX_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if (first + i * step < end)
          visit(first + i * step, at[i], inside(offsets[i]) ? keys[i] : m_source.constant);
      }
    }
  }

  /// Shares all pixels among the team, and calls visit(number, pixel, key) for each.
  template <class Team, class Visit>
  KOPIX_INLINE void for_each_pixel(const Team& team, const Visit& visit) const {
    visit_keys(
        team.lane(), pixels(), Team::threads, [&](int number) KOPIX_INLINE_LAMBDA { return pixel(number); },
        visit);
  }

  /// Shares the results among the team, and calls visit(number, row, col) for each. A thread gets the same
  /// ones each time.
  template <class Team, class Visit>
  KOPIX_INLINE void for_each_result(const Team& team, const Visit& visit) const {
    KOPIX_NO_UNROLL
    for (int number = team.lane(); number < plan().frame.results * plan().row.results * plan().col.results;
         number += Team::threads) {
      const Division at = m_source.result_cols.divide(number);
      visit(number, at.quotient, at.remainder);
    }
  }

 private:
  /// The offset of a row or column past a constant border. Its sum with any other stays beyond all true ones.
  static constexpr std::int64_t outside = std::int64_t{1} << 61;

  KOPIX_INLINE static bool inside(std::int64_t offset) { return offset < outside / 2; }

  const TiledSource<Key>& m_source;
  std::int64_t* m_offsets;
};

template <class Body>
struct MedianTileKernel {
  Positions tiles;
  int steps[axis_count];
  Body body;

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    Indices at;
    tiles.read(team.number(), at);
    KOPIX_UNROLL
    for (int axis = 0; axis < axis_count; ++axis) at[axis] *= steps[axis];
    body(team, at);
  }
};

/// Calls body(team, first) for each tile of `destination`, with the indices of its first result. Teams follow
/// the destination's order in memory, so those of interleaved frames or channels share their cache lines.
template <int Threads, int MinTeams, class Exec, class Body>
void for_each_tile(const Exec& exec, const Label& label, const Region& destination, const MedianPlan& plan,
                   const Body& body) {
  Region grid = destination;
  grid.extents[row_axis] = divide_up(grid.extents[row_axis], plan.row.results);
  grid.extents[col_axis] = divide_up(grid.extents[col_axis], plan.col.results);
  grid.extents[frame_axis] = divide_up(grid.extents[frame_axis], plan.frame.results);
  launch_on_positions({grid, {}}, max_work_items, [&](const Positions& tiles, std::int64_t teams) {
    const MedianTileKernel<Body> kernel{
        tiles, {plan.frame.results, plan.row.results, plan.col.results, 1}, body};
    launch_teams<Threads, MinTeams>(exec, label, teams, plan.scratch_bytes, kernel);
  });
}

}  // namespace kopix::detail
