#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/stencil/correlate.hpp>

#include "engine/stencil/long_border.hpp"
#include "engine/stencil/long_plan.hpp"

namespace kopix::detail {

/// Moves the tiles of a long filter between memory and scratch. A piece is `long_tile` elements of one line,
/// and a tile is several pieces side by side, which may belong to any lines. An item is a run of one piece.
template <class Sum>
class LineTiles {
  using Any = AnyTypeAs<Sum>;
  enum Track : std::uint8_t { source_track, destination_track, tracks };

  /// Rows count from the piece's first result, and offsets are in elements.
  struct alignas(vector_bytes) Piece {
    std::int64_t source_line;
    /// The row of the source's line that the first tap reads for row 0.
    std::int64_t source_row;
    /// The offset of row 0, and the rows that lie in the destination.
    std::int64_t destination;
    std::int16_t first_row;
    std::int16_t rows;
    int number;
  };

 public:
  static constexpr int runs = long_tile / long_run;
  /// A row of a tile fills the banks of shared memory once.
  static constexpr int pieces = 128 / sizeof(Sum);
  static constexpr int items = pieces * runs;
  /// Elements from row to row. An odd number avoids bank conflicts when lanes go along the pieces.
  static constexpr int pitch = pieces + 1;
  static constexpr int elements = long_tile * pitch;
  /// A team's scratch starts with a table of its pieces.
  static constexpr int table_bytes = pieces * sizeof(Piece);

  /// `lines` is a part of pass.lines, and each has `per_line` pieces.
  LineTiles(const LongPass& pass, const Walk& lines, std::int64_t per_line)
      : m_source{lines.operands[pass.source_operand].data, pass.spec.sources[0].type},
        m_destination{lines.operands[1 - pass.source_operand].data, pass.spec.destination.type},
        m_border(pass.spec.border, pass.spec.sources[0].extents[row_axis]),
        m_divide(pass.spec),
        m_first(pass.spec.vertical.first),
        m_rows(pass.spec.destination.extents[row_axis]),
        m_source_stride(pass.spec.sources[0].strides[row_axis]),
        m_destination_stride(pass.spec.destination.strides[row_axis]),
        m_border_value(static_cast<Sum>(pass.spec.border_value)),
        m_lines(static_cast<int>(lines.operands[0].shape().elements())),
        // Teams go along a tile's lines before they take the next ones, and so find their halos in the cache.
        // With few lines, whole tiles would leave too many pieces empty.
        m_lines_at_once(m_lines < runs * pieces ? m_lines : pieces),
        m_per_line(per_line),
        m_lead(pass.lead),
        m_loads_along(pass.loads_along),
        m_stores_along(pass.stores_along) {
    for (int axis = 0; axis < lines.rank; ++axis) {
      m_odometer.add_axis(lines.extents()[axis], [&](int track) {
        return lines.operands[track == source_track ? pass.source_operand : 1 - pass.source_operand]
            .strides[axis];
      });
    }
  }

  static std::int64_t pieces_per_line(const LongPass& pass) {
    return divide_up(pass.lead + pass.spec.destination.extents[row_axis], long_tile);
  }

  [[nodiscard]] std::int64_t teams() const {
    return divide_up(round_up(m_lines, m_lines_at_once.divisor()) * m_per_line.divisor(), pieces);
  }

  /// Fills the table, and returns the rest of the scratch. Pieces past the last repeat a real one, with no
  /// results.
  template <class Team>
  [[nodiscard]] KOPIX_INLINE Sum* start(const Team& team) const {
    KOPIX_NO_UNROLL
    for (int piece = team.lane(); piece < pieces; piece += Team::threads) {
      const auto [rest, neighbour] = m_lines_at_once.divide(team.number() * pieces + piece);
      const auto [group, along] = m_per_line.divide(rest);
      const int line = group * m_lines_at_once.divisor() + neighbour;
      std::int64_t place[tracks];
      m_odometer.read(smaller(line, m_lines - 1), place);
      const std::int64_t row = std::int64_t{along} * long_tile - m_lead;
      const int first_row = along == 0 ? m_lead : 0;
      const std::int64_t rows =
          line < m_lines ? smaller<std::int64_t>(m_rows - row, long_tile) - first_row : 0;
      table(team)[piece] = {place[source_track],
                            row + m_first,
                            place[destination_track] + row * m_destination_stride,
                            static_cast<std::int16_t>(first_row),
                            static_cast<std::int16_t>(larger<std::int64_t>(rows, 0)),
                            line < m_lines ? line + along * m_lines : -1};
    }
    team.barrier();
    return reinterpret_cast<Sum*>(team.scratch() + table_bytes);
  }

  struct Item {
    /// Which of its thread's items it is.
    int turn;
    int piece;
    int run;
    /// The number of its piece among all. The next piece of the line has that plus the number of lines.
    int number;
    /// Whether it starts before the end of the destination's line.
    bool has_results;

    /// Where it starts in a tile.
    [[nodiscard]] KOPIX_INLINE int offset() const { return run * long_run * pitch + piece; }
  };

  template <class Team, class Body>
  KOPIX_INLINE void for_each_item(const Team& team, const Body& body) const {
    for (int turn = 0; turn < items / Team::threads; ++turn) {
      const unsigned item = turn * Team::threads + team.lane();
      const auto run = static_cast<int>(item / pieces);
      const Piece& piece = table(team)[item % pieces];
      if (piece.number < 0) continue;
      body(Item{turn, static_cast<int>(item % pieces), run, piece.number,
                run * long_run < piece.first_row + piece.rows});
    }
  }

  /// Fills at least `rows` rows of a tile. Row 0 gets what tap number `tap` reads for each piece's first
  /// result.
  template <class Team>
  KOPIX_INLINE void load(const Team& team, Sum* tile, int tap, int rows = long_tile) const {
    for (int turn = 0; turn < items / Team::threads; ++turn) {
      const int item = turn * Team::threads + team.lane();
      const bool is_loaded = m_loads_along ? load_stretches(table(team), Along(item), tap, rows, tile)
                                           : load_stretches(table(team), Across(item), tap, rows, tile);
      if (!is_loaded) load_singly(table(team), item, tap, tile);
    }
  }

  /// Divides a tile of sums, and stores the results.
  template <class Team>
  KOPIX_INLINE void store(const Team& team, const Sum* tile) const {
    for (int turn = 0; turn < items / Team::threads; ++turn) {
      const int item = turn * Team::threads + team.lane();
      m_stores_along ? store_share(table(team), Along(item), tile)
                     : store_share(table(team), Across(item), tile);
    }
  }

 private:
  /// The `long_run` elements that a thread moves: `length` rows, `Step` apart, of each of `Pieces` pieces.
  template <int Pieces, int Step>
  struct Share {
    static constexpr int length = long_run / Pieces;
    int piece;
    int row;

    KOPIX_INLINE explicit Share(unsigned item)
        : piece(static_cast<int>(Pieces == 1 ? item % pieces : item / Step * Pieces)),
          row(static_cast<int>(Pieces == 1 ? item / pieces * long_run : item % Step)) {}

    [[nodiscard]] KOPIX_INLINE int offset(int k, int i) const { return (row + i * Step) * pitch + piece + k; }
  };
  using Across = Share<1, 1>;
  /// A warp's access is then a whole cache line. Shorter ones are several times as slow.
  using Along = Share<long_run * warp_lanes / long_tile, warp_lanes>;

  template <class Team>
  KOPIX_INLINE static Piece* table(const Team& team) {
    return reinterpret_cast<Piece*>(team.scratch());
  }

  /// Returns false, and loads nothing, unless the rows of each piece lie evenly spaced in the source.
  template <int Pieces, int Step>
  KOPIX_INLINE bool load_stretches(const Piece* all, const Share<Pieces, Step>& share, int tap, int rows,
                                   Sum* tile) const {
    constexpr int length = long_run / Pieces;
    if (share.row >= rows) return true;
    std::int64_t firsts[Pieces];
    std::int64_t steps[Pieces];
    bool are_even = true;
    KOPIX_UNROLL
    for (int k = 0; k < Pieces; ++k) {
      const Piece& piece = all[share.piece + k];
      const LongBorder::Stretch stretch =
          m_border.stretch(piece.source_row + (tap + share.row), (length - 1) * Step);
      firsts[k] = piece.source_line + stretch.first * m_source_stride;
      steps[k] = stretch.slope * Step * m_source_stride;
      are_even &= stretch.is_even;
    }
    if (!are_even) return false;
    Any::with_pointer(m_source, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_reference_t<decltype(*data)>;
      T loaded[Pieces][length];
      KOPIX_UNROLL
      for (int k = 0; k < Pieces; ++k) {
        auto* address = reinterpret_cast<std::byte*>(data + firsts[k]);
        KOPIX_UNROLL
        for (int i = 0; i < length; ++i) {
          if (i > 0) address = stepped(address, steps[k] * std::int64_t{sizeof(T)});
          loaded[k][i] = *reinterpret_cast<const T*>(address);
        }
      }
      KOPIX_UNROLL
      for (int k = 0; k < Pieces; ++k) {
        KOPIX_UNROLL
        for (int i = 0; i < length; ++i) tile[share.offset(k, i)] = widened<Sum>(loaded[k][i]);
      }
    });
    return true;
  }

  KOPIX_INLINE void load_singly(const Piece* all, int item, int tap, Sum* tile) const {
    constexpr int group = Along::length;
    const int step = m_loads_along ? warp_lanes : 1;
    KOPIX_NO_UNROLL
    for (int k = 0; k < long_run / group; ++k) {
      const int piece = m_loads_along ? Along(item).piece + k : Across(item).piece;
      const int row = m_loads_along ? Along(item).row : Across(item).row + k * group;
      // Row 0 is loaded in place of a row outside, and dropped, so that no load is behind a branch.
      std::int64_t rows[group];
      KOPIX_UNROLL
      for (int i = 0; i < group; ++i) rows[i] = m_border(all[piece].source_row + (tap + row + i * step));
      const auto values = Any::template gather<1, group>(m_source, [&](int i, int) KOPIX_INLINE_LAMBDA {
        return all[piece].source_line + larger<std::int64_t>(rows[i], 0) * m_source_stride;
      });
      KOPIX_UNROLL
      for (int i = 0; i < group; ++i)
        tile[(row + i * step) * pitch + piece] =
            rows[i] == BorderMap::outside ? m_border_value : values[i][0];
    }
  }

  template <int Pieces, int Step>
  KOPIX_INLINE void store_share(const Piece* all, const Share<Pieces, Step>& share, const Sum* tile) const {
    constexpr int length = long_run / Pieces;
    Block<Sum, 1, long_run> sums;
    KOPIX_UNROLL
    for (int i = 0; i < long_run; ++i) sums[i][0] = tile[share.offset(i / length, i % length)];
    const auto results = m_divide(sums);
    Any::with_pointer(m_destination, [&](auto* data) KOPIX_INLINE_LAMBDA {
      using T = std::remove_reference_t<decltype(*data)>;
      KOPIX_UNROLL
      for (int k = 0; k < Pieces; ++k) {
        const Piece piece = all[share.piece + k];
        auto* address =
            reinterpret_cast<std::byte*>(data + piece.destination + share.row * m_destination_stride);
        KOPIX_UNROLL
        for (int i = 0; i < length; ++i) {
          if (i > 0) address = stepped(address, Step * m_destination_stride * std::int64_t{sizeof(T)});
          store_element_if(static_cast<unsigned>(share.row - piece.first_row + i * Step) <
                               static_cast<unsigned>(piece.rows),
                           address, narrow<T>(results[k * length + i][0]));
        }
      }
    });
  }

  Operand m_source;
  Operand m_destination;
  LongBorder m_border;
  Divide<Sum> m_divide;
  Odometer<tracks> m_odometer;
  std::int64_t m_first;
  std::int64_t m_rows;
  std::int64_t m_source_stride;
  std::int64_t m_destination_stride;
  Sum m_border_value;
  int m_lines;
  FastDivisor m_lines_at_once;
  FastDivisor m_per_line;
  int m_lead;
  bool m_loads_along;
  bool m_stores_along;
};

}  // namespace kopix::detail
