#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/filter_spec.hpp>
#include <kopix/detail/window/device_image.hpp>
#include <kopix/detail/window/folding_border.hpp>

#include "engine/sort_key.hpp"

namespace kopix::detail {

/// Brings the same tile of one plane after another to scratch. `Items` share the work. The tile has at most
/// `Rows` by `Cols` elements, and at least `Shortest` a side. Lanes go along the tile's lines, which are its
/// rows or its columns, whichever the source keeps together. The border is applied once, for all planes.
template <class Sum, int Items, int Rows, int Cols, int Shortest>
class PlaneLoader {
  using Any = AnyTypeAs<Sum>;
  static constexpr int loads =
      static_cast<int>(std::max(divide_up(Rows, Items / Cols), divide_up(Cols, Items / Rows)));
  static constexpr int most_lines_at_once = Items / Shortest;
  static_assert(loads <= 32);

 public:
  /// The last load may fill this many lines past the tile's end, so that no load or store needs a test.
  static constexpr int spare_lines = most_lines_at_once - 1;
  /// The table in scratch has the lines' offsets in bytes, in the order in which the items take them.
  static constexpr int table_length = most_lines_at_once * loads;

  /// An item's elements: one place in each of some lines.
  struct Share {
    std::int64_t offset;
    /// It is negative for an item that has none.
    int in_table;
    int in_tile;
    /// A bit for each that the constant border replaces.
    unsigned constant;
  };

  /// Elements whose loads have been issued. A GPU's thread does not wait for them until it stores them.
  struct Fetched {
    KeyOf<Sum> bits[loads];
  };

  /// The tile has `rows` by `cols` elements, in rows that lie `pitch` apart.
  PlaneLoader(const FilterSpec& spec, int rows, int cols, int pitch)
      : m_by_columns(distance_along(spec.sources[0], row_axis) < distance_along(spec.sources[0], col_axis)),
        m_image(m_by_columns ? spec.sources[0].swapped(row_axis, col_axis) : spec.sources[0]),
        m_line_bytes(m_image.row * size_of(m_image.operand.type)),
        m_planes(spec.border, spec.sources[0].extents[frame_axis]),
        m_across(spec.border, spec.sources[0].extents[m_by_columns ? col_axis : row_axis]),
        m_along(spec.border, spec.sources[0].extents[m_by_columns ? row_axis : col_axis]),
        m_length(m_by_columns ? rows : cols),
        m_lines_at_once(Items / m_length.divisor()),
        m_line_step(m_by_columns ? 1 : pitch),
        m_place_step(m_by_columns ? pitch : 1),
        m_constant(static_cast<Sum>(spec.border_value)) {
    // A small tile repeats its last load.
    const int last = ((m_by_columns ? cols : rows) - 1) / m_lines_at_once;
    m_last_line = last * m_lines_at_once;
    for (int k = 0; k < loads; ++k) m_tile_steps[k] = std::min(k, last) * m_lines_at_once * m_line_step;
  }

  /// For the tile whose first element is (top, left) in the source.
  template <class Team>
  KOPIX_INLINE void fill_table(const Team& team, int top, int left, std::int64_t* table) const {
    KOPIX_NO_UNROLL
    for (int entry = team.lane(); entry < table_length; entry += Team::threads)
      table[entry] =
          m_across((m_by_columns ? left : top) + entry / loads + line_of(entry % loads)) * m_line_bytes;
  }

  [[nodiscard]] KOPIX_INLINE Share share(int item, int top, int left, std::int64_t channel) const {
    const auto [line, place] = m_length.divide(item);
    const int along = (m_by_columns ? top : left) + place;
    Share found{m_along(along) * m_image.col + channel * m_image.channel,
                line < m_lines_at_once ? line * loads : -1, line * m_line_step + place * m_place_step, 0};
    KOPIX_UNROLL
    for (int k = 0; k < loads; ++k) {
      const bool is_constant =
          m_along.is_constant(along) || m_across.is_constant((m_by_columns ? left : top) + line + line_of(k));
      found.constant |= (is_constant ? 1U : 0U) << k;
    }
    return found;
  }

  KOPIX_INLINE void fetch(const Share& share, const std::int64_t* table, int plane, Fetched& fetched) const {
    if (share.in_table < 0) return;
    const std::int64_t first = share.offset + m_planes(plane) * m_image.frame;
    Any::with_pointer(m_image.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_pointer_t<decltype(data)>;
      auto* const place = reinterpret_cast<std::byte*>(data + first);
      KOPIX_UNROLL
      for (int k = 0; k < loads; ++k) {
        const T element = *reinterpret_cast<const T*>(stepped(place, table[share.in_table + k]));
        fetched.bits[k] = same_bits<KeyOf<T>>(element);
      }
    });
  }

  KOPIX_INLINE void store(const Share& share, const Fetched& fetched, int plane, Sum* tile) const {
    if (share.in_table < 0) return;
    Sum* const first = tile + share.in_tile;
    Any::with_pointer(m_image.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_pointer_t<decltype(data)>;
      KOPIX_UNROLL
      for (int k = 0; k < loads; ++k)
        first[m_tile_steps[k]] = widened<Sum>(same_bits<T>(static_cast<KeyOf<T>>(fetched.bits[k])));
    });
    const unsigned constant = m_planes.is_constant(plane) ? ~0U : share.constant;
    if (constant == 0) return;
    KOPIX_UNROLL
    for (int k = 0; k < loads; ++k) {
      if ((constant >> k & 1U) != 0) first[m_tile_steps[k]] = m_constant;
    }
  }

 private:
  /// The first of the lines that the items take with their load number k.
  [[nodiscard]] KOPIX_INLINE int line_of(int k) const { return smaller(k * m_lines_at_once, m_last_line); }

  bool m_by_columns;
  /// Its rows are the lines.
  DeviceImage m_image;
  std::int64_t m_line_bytes;
  FoldingBorder m_planes;
  FoldingBorder m_across;
  FoldingBorder m_along;
  FastDivisor m_length;
  int m_lines_at_once;
  int m_last_line;
  int m_line_step;
  int m_place_step;
  int m_tile_steps[loads] = {};
  Sum m_constant;
};

}  // namespace kopix::detail
