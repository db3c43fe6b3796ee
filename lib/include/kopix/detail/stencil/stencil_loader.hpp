#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/reader.hpp>
#include <kopix/detail/stencil/correlate.hpp>
#include <kopix/detail/stencil/near_border.hpp>
#include <kopix/detail/stencil/slab_ring.hpp>

namespace kopix::detail {

/// The registers that hold one block of every source while it is loaded.
template <class Sum, class SourceReader>
inline constexpr int words_per_block = vector_bytes / sizeof(Sum) * vector_bytes / sizeof(Sum) *
                                       SourceReader::source_count * SourceReader::widest / 4;

/// Whether a load functor needs more registers than the passes do. Blocks for sums in f64 are small, so those
/// of narrow sources do not.
template <class Sum, class SourceReader>
inline constexpr bool has_heavy_loads =
    !SourceReader::is_plain && (sizeof(Sum) == 4 || words_per_block<Sum, SourceReader> > 12);

/// Loads a strip's input into scratch in square blocks: packs of `depth` elements from `depth` rows. Inner
/// blocks lie wholly inside the source. If its rows are contiguous they are loaded as packs, `InFlight`
/// blocks at a time, and otherwise element by element. The other blocks are loaded through the border.
template <class Sum, class SourceReader, int InFlight>
class StencilLoader {
  static constexpr int sources = SourceReader::source_count;
  static constexpr int depth = vector_bytes / sizeof(Sum);

  /// Columns of a slab that a thread gathers at once. Several sources leave registers for fewer.
  static constexpr int gathered_columns = sources == 1 ? 4 : sources <= 3 ? 2 : 1;

  struct Range {
    int begin;
    int end;

    [[nodiscard]] KOPIX_INLINE int size() const { return end - begin; }
    [[nodiscard]] KOPIX_INLINE bool holds(int index) const { return index >= begin && index < end; }
  };

 public:
  /// A team's position in its strip.
  struct Cursor {
    std::int64_t images[sources];
    std::int64_t first_element;
    /// The next row to load, and the offset in bytes of its first inner pack in the first source.
    std::int64_t row;
    std::int64_t corner;
    int outer_packs;
    int inner_bytes;
    /// The packs, and the slabs from `row` on, that lie wholly within the source.
    Range inner;
    Range inner_slabs;
    SmallDivisor inner_size;
  };

  template <class Functor>
  StencilLoader(const StencilPlan& plan, const Walk& images, const Functor& functor)
      : m_reader(functor, images.sources()),
        m_rows(plan.spec.border, plan.sources[0].rows),
        m_columns(plan.spec.border, plan.sources[0].width, plan.tap_step),
        m_width(std::max(plan.tile.input_width, plan.tile.strip_width)),
        m_gather_step(static_cast<int>(divide_up(m_width.divisor(), gathered_columns))),
        m_gather_lanes(plan.lanes_go_down ? plan.tile.batch_slabs : m_gather_step),
        m_batch_slabs(plan.tile.batch_slabs),
        m_batch_slab_bits(std::countr_zero(static_cast<unsigned>(m_batch_slabs))),
        m_border_value(to_accumulator<Sum>(plan.spec.border_value)),
        m_margin(plan.margin),
        m_element_bytes(static_cast<int>(size_of(images.sources()[0].type))),
        m_row_bytes(plan.sources[0].row_stride * m_element_bytes),
        m_batch_row_bits(std::countr_zero(static_cast<unsigned>(plan.tile.batch_slabs * depth))),
        m_batch_row_mask(plan.tile.batch_slabs * depth - 1),
        m_lanes_go_down(plan.lanes_go_down),
        m_packed(plan.packed_loads),
        m_aligned(plan.aligned_loads) {
    std::copy_n(plan.sources.begin(), sources, m_layouts);
  }

  /// `images` holds the offset of the team's image in each source.
  [[nodiscard]] KOPIX_INLINE Cursor start(const std::int64_t* images, std::int64_t first_row, int slabs,
                                          std::int64_t first_element, int elements) const {
    const int packs = (elements + depth - 1) / depth;
    const Range inner = blocks_within(first_element - m_margin, m_layouts[0].width - 2 * m_margin, packs);
    Cursor cursor{
        {},
        first_element,
        first_row,
        first_row * m_row_bytes + (images[0] + first_element + inner.begin * depth) * m_element_bytes,
        pin_in_register_per_thread(packs - inner.size()),
        m_packed ? inner.size() * depth * m_element_bytes : 0,
        inner,
        blocks_within(first_row, m_layouts[0].rows, slabs),
        SmallDivisor(larger(inner.size(), 1))};
    KOPIX_UNROLL
    for (int source = 0; source < sources; ++source) cursor.images[source] = images[source];
    return cursor;
  }

  /// Loads the next `slabs` slabs, and moves on.
  template <class Team, class Tile>
  KOPIX_INLINE void load(const Team& team, const Tile& tile, Cursor& cursor, int slabs) const {
    const Range inner_slabs{larger(cursor.inner_slabs.begin, 0), smaller(cursor.inner_slabs.end, slabs)};
    if (!m_packed) {
      gather_inner(team, tile, cursor, inner_slabs);
    } else if constexpr (SourceReader::is_plain) {
      m_reader.with_first_pointer([&](const auto* data) KOPIX_INLINE_LAMBDA {
        using T = std::remove_cvref_t<decltype(*data)>;
        if (m_aligned) {
          load_inner<T, true>(team, tile, cursor, inner_slabs);
        } else {
          load_inner<T, false>(team, tile, cursor, inner_slabs);
        }
      });
    } else if (m_aligned) {
      load_inner_through_functor<Aligned::all>(team, tile, cursor, inner_slabs);
    } else {
      load_inner_through_functor<Aligned::unknown>(team, tile, cursor, inner_slabs);
    }
    if (inner_slabs.size() < slabs || cursor.outer_packs > 0) {
      load_edges(team, tile, cursor, slabs, inner_slabs);
    }
    cursor.row += slabs * depth;
    cursor.corner += static_cast<unsigned>(slabs * depth) * m_row_bytes;
    cursor.inner_slabs = {cursor.inner_slabs.begin - slabs, cursor.inner_slabs.end - slabs};
    if constexpr (Team::threads > 1) prefetch_batch(Team::threads - 1 - team.lane(), cursor);
  }

 private:
  /// Which of `count` blocks from `first` on lie wholly within [0, extent).
  KOPIX_INLINE static Range blocks_within(std::int64_t first, std::int64_t extent, int count) {
    const auto clamped = [&](std::int64_t elements) KOPIX_INLINE_LAMBDA {
      return static_cast<int>(smaller<std::int64_t>(larger<std::int64_t>(elements, 0), count * depth)) /
             depth;
    };
    const int begin = clamped(depth - 1 - first);
    return {begin, larger(begin, clamped(extent - first))};
  }

  [[nodiscard]] KOPIX_INLINE std::byte* address_of(const Cursor& cursor, unsigned row, unsigned bytes) const {
    return static_cast<std::byte*>(m_reader.first().data) + (cursor.corner + row * m_row_bytes + bytes);
  }

  template <class T, bool IsAligned, class Team, class Tile>
  KOPIX_INLINE void load_inner(const Team& team, const Tile& tile, const Cursor& cursor,
                               const Range& slabs) const {
    const int items = slabs.size() * cursor.inner.size();
    KOPIX_NO_UNROLL
    for (int first = team.lane(); first < items; first += InFlight * Team::threads) {
      // The last of the `InFlight` blocks usually exists only for the few threads that load the horizontal
      // halo. A warp that has no such thread loads one block fewer.
      if (InFlight > 1 && (first & -warp_lanes) + (InFlight - 1) * Team::threads >= items) {
        load_blocks<T, IsAligned, (InFlight > 1 ? InFlight - 1 : 1), Team::threads>(tile, cursor, slabs.begin,
                                                                                    first, items);
      } else {
        load_blocks<T, IsAligned, InFlight, Team::threads>(tile, cursor, slabs.begin, first, items);
      }
    }
  }

  template <class T, bool IsAligned, int Count, int Threads, class Tile>
  KOPIX_INLINE void load_blocks(const Tile& tile, const Cursor& cursor, int first_slab, int first,
                                int items) const {
    using Typed = Access<Sum, T>;
    typename Typed::template Fetched<depth, depth> fetched[Count];
    Division places[Count];
    KOPIX_UNROLL
    for (int k = 0; k < Count; ++k) {
      // Blocks past the end repeat the last one, because a branch round a load would move `fetched` from
      // registers to local memory.
      places[k] = cursor.inner_size.divide(k == 0 ? first : smaller(first + k * Threads, items - 1));
      const auto [slab, pack] = places[k];
      std::byte* row = address_of(cursor, (first_slab + slab) * depth, pack * depth * sizeof(T));
      KOPIX_UNROLL
      for (int i = 0; i < depth; ++i) {
        if (i > 0) row = stepped(row, m_row_bytes);
        if constexpr (IsAligned) {
          load_words<depth * sizeof(T)>(row, fetched[k].words[i]);
        } else {
          load_misaligned<T, depth>(reinterpret_cast<const T*>(row), fetched[k].words[i]);
        }
      }
    }
    KOPIX_UNROLL
    for (int k = 0; k < Count; ++k) {
      const auto [slab, pack] = places[k];
      tile.put_if(k == 0 || first + k * Threads < items, first_slab + slab,
                  (cursor.inner.begin + pack) * depth, Typed::decode(m_reader.first(), fetched[k]));
    }
  }

  /// A thread fetches as many blocks, or rows of one, as its registers hold for all sources.
  template <Aligned Packs, class Team, class Tile>
  KOPIX_INLINE void load_inner_through_functor(const Team& team, const Tile& tile, const Cursor& cursor,
                                               const Range& slabs) const {
    constexpr int block_words = words_per_block<Sum, SourceReader>;
    constexpr int most_words =
        SourceReader::branching_sources > 1 || !has_heavy_loads<Sum, SourceReader> ? 24 : 48;
    constexpr int rows_at_once = block_words > most_words ? depth / 2 : depth;
    constexpr int blocks = depth > 2 ? 1 : Kokkos::clamp(most_words / block_words, 1, InFlight);
    const int items = slabs.size() * cursor.inner.size();
    const auto stride_of = [&](int source) KOPIX_INLINE_LAMBDA { return m_layouts[source].row_stride; };
    std::int64_t corners[sources];
    KOPIX_UNROLL
    for (int source = 0; source < sources; ++source)
      corners[source] = opaque(cursor.images[source] + cursor.first_element + cursor.row * stride_of(source));
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < items; item += blocks * Team::threads) {
      Division places[blocks];
      KOPIX_UNROLL
      for (int k = 0; k < blocks; ++k) {
        const auto [slab, pack] =
            cursor.inner_size.divide(k == 0 ? item : smaller(item + k * Team::threads, items - 1));
        places[k] = {slabs.begin + slab, (cursor.inner.begin + pack) * depth};
      }
      Block<Sum, depth, depth> block;
      KOPIX_UNROLL
      for (int first = 0; first < depth; first += rows_at_once) {
        typename SourceReader::template Fetched<depth, rows_at_once> fetched[blocks];
        KOPIX_UNROLL
        for (int k = 0; k < blocks; ++k) {
          const auto first_of = [&](int source) KOPIX_INLINE_LAMBDA {
            return corners[source] +
                   static_cast<unsigned>(places[k].quotient * depth + first) * stride_of(source) +
                   static_cast<unsigned>(places[k].remainder);
          };
          fetched[k] = m_reader.template fetch_rows<depth, rows_at_once, Packs>(first_of, stride_of);
        }
        KOPIX_UNROLL
        for (int k = 0; k < blocks; ++k) {
          if (k > 0 && item + k * Team::threads >= items) break;
          const auto values = m_reader.evaluate(fetched[k]);
          KOPIX_UNROLL
          for (int i = 0; i < rows_at_once; ++i) block[first + i] = narrowed<Sum>(values[i]);
          if (first + rows_at_once < depth) continue;
          tile.put_if(true, places[k].quotient, places[k].remainder, block);
        }
      }
    }
  }

  template <class Team, class Tile>
  KOPIX_INLINE void gather_inner(const Team& team, const Tile& tile, const Cursor& cursor,
                                 const Range& slabs) const {
    const Range columns{cursor.inner.begin * depth, cursor.inner.end * depth};
    if (columns.size() == 0) return;
    std::int64_t corners[sources];
    KOPIX_UNROLL
    for (int source = 0; source < sources; ++source) {
      const ImageLayout& layout = m_layouts[source];
      corners[source] =
          cursor.images[source] + cursor.row * layout.row_stride + cursor.first_element * layout.step;
    }
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < m_gather_step * m_batch_slabs; item += Team::threads) {
      const Division place = m_gather_lanes.divide(item);
      const int slab = m_lanes_go_down ? place.remainder : place.quotient;
      const int first = m_lanes_go_down ? place.quotient : place.remainder;
      if (!slabs.holds(slab)) continue;
      const auto offset_of = [&](int source, int k, int i) KOPIX_INLINE_LAMBDA {
        // A column that is not inner repeats the nearest one that is, so that no load is behind a branch.
        const unsigned column = larger(smaller(first + k * m_gather_step, columns.end - 1), columns.begin);
        const ImageLayout& layout = m_layouts[source];
        return corners[source] + static_cast<unsigned>(slab * depth) * layout.row_stride +
               column * layout.step + i * layout.row_stride;
      };
      if (Team::threads > 1 && slab + m_batch_slabs < cursor.inner_slabs.end) {
        KOPIX_UNROLL
        for (int k = 0; k < gathered_columns; ++k)
          prefetch(static_cast<const std::byte*>(m_reader.first().data) +
                   offset_of(0, k, m_batch_slabs * depth) * m_element_bytes);
      }
      const auto values = m_reader.template gather<depth, gathered_columns>(offset_of);
      KOPIX_UNROLL
      for (int k = 0; k < gathered_columns; ++k) {
        const int column = first + k * m_gather_step;
        store_scratch_if(columns.holds(column), tile.at(tile.slab_offset(slab) + column * column_pitch),
                         narrowed<Sum>(values[k]));
      }
    }
  }

  /// Each thread prefetches one cache line of the next batch, which then arrives in L2 while this batch is
  /// filtered.
  KOPIX_INLINE void prefetch_batch(int lane, const Cursor& cursor) const {
    constexpr int cache_line = 128;
    const int row = lane & m_batch_row_mask;
    const int bytes = (lane >> m_batch_row_bits) * cache_line;
    const int rows = cursor.inner_slabs.begin > 0 ? 0 : cursor.inner_slabs.end * depth;
    if (row < rows && bytes < cursor.inner_bytes) prefetch(address_of(cursor, row, bytes));
  }

  /// Loads the blocks that are not inner, through the border, one column of a slab at a time.
  template <class Team, class Tile>
  KOPIX_INLINE void load_edges(const Team& team, const Tile& tile, const Cursor& cursor, int slabs,
                               const Range& inner_slabs) const {
    // The items are the two ends of the inner slabs, and then all of the other slabs. Few of them are idle,
    // so the work falls to few warps.
    const int inner_count = larger(inner_slabs.size(), 0);
    const int at_ends = inner_count > 0 ? cursor.outer_packs * depth << m_batch_slab_bits : 0;
    const int items = at_ends + (slabs - inner_count) * m_width.divisor();
    // Items go to the last threads first, because those have loaded the fewest inner blocks.
    KOPIX_NO_UNROLL
    for (int item = Team::threads - 1 - team.lane(); item < items; item += Team::threads) {
      int slab = item & (m_batch_slabs - 1);
      int column = item >> m_batch_slab_bits;
      if (item < at_ends) {
        if (!inner_slabs.holds(slab)) continue;
        if (column >= cursor.inner.begin * depth) column += cursor.inner.size() * depth;
      } else {
        const Division place = m_width.divide(item - at_ends);
        slab = place.quotient < inner_slabs.begin ? place.quotient : place.quotient + inner_count;
        column = place.remainder;
        if (column >= (cursor.outer_packs + cursor.inner.size()) * depth) continue;
      }
      tile.at(tile.slab_offset(slab) + column * column_pitch) =
          gather(cursor, cursor.row + slab * depth, cursor.first_element + column);
    }
  }

  [[nodiscard]] KOPIX_INLINE Pack<Sum, depth> gather(const Cursor& cursor, std::int64_t first_row,
                                                     std::int64_t element) const {
    const std::int64_t column = m_columns.map<true>(element);
    Pack<Sum, depth> values;
    KOPIX_UNROLL
    for (int i = 0; i < depth; ++i) values[i] = m_border_value;
    if (column == BorderMap::outside) return values;

    std::int64_t rows[depth];
    KOPIX_UNROLL
    for (int i = 0; i < depth; ++i) rows[i] = m_rows.map<false>(first_row + i);
    // BorderMap::load would put a branch round each load, and so make it wait for the one before. This loads
    // row 0 in place of a row outside, and drops the value.
    const auto loaded = m_reader.template gather<depth, 1>([&](int source, int, int i) KOPIX_INLINE_LAMBDA {
      const ImageLayout& layout = m_layouts[source];
      return cursor.images[source] + column * layout.step +
             larger<std::int64_t>(rows[i], 0) * layout.row_stride;
    });
    KOPIX_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (rows[i] != BorderMap::outside) values[i] = static_cast<Sum>(loaded[0][i]);
    }
    return values;
  }

  SourceReader m_reader;
  ImageLayout m_layouts[sources];
  NearBorder m_rows;
  NearBorder m_columns;
  /// The columns of a slab of the input.
  FastDivisor m_width;
  /// Between the columns that a thread gathers.
  int m_gather_step;
  /// The neighbouring lanes that gather along one row, or down one column.
  FastDivisor m_gather_lanes;
  int m_batch_slabs;
  int m_batch_slab_bits;
  Sum m_border_value;
  int m_margin;
  int m_element_bytes;
  std::int64_t m_row_bytes;
  int m_batch_row_bits;
  int m_batch_row_mask;
  bool m_lanes_go_down;
  bool m_packed;
  bool m_aligned;
};

}  // namespace kopix::detail
