#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/engine/access.hpp>
#include <kopix/engine/bands.hpp>
#include <kopix/engine/border.hpp>
#include <kopix/engine/correlate.hpp>

namespace kopix::detail {

/// Brings a strip's input into scratch in square blocks: packs of `depth` elements from `depth` rows.
/// Blocks inside the source move as packs, `InFlight` blocks at a time; the rest go through the border.
template <class Source, int InFlight>
class StencilLoader {
  using Sum = typename Source::Value;
  static constexpr int depth = vector_bytes / sizeof(Sum);

  struct Range {
    int begin;
    int end;

    [[nodiscard]] KOPIX_INLINE int size() const { return end - begin; }
    [[nodiscard]] KOPIX_INLINE bool holds(int index) const { return index >= begin && index < end; }
  };

 public:
  /// What stays the same as a team marches down.
  struct Strip {
    std::int64_t image;
    std::int64_t first_element;
    int packs;
    Range inner;
    SmallDivisor inner_size;
  };

  StencilLoader(const StencilPlan& plan, const Region& images)
      : m_source{images.data, images.type},
        m_plane(plan.source),
        m_rows(plan.spec.border, plan.source.rows),
        m_columns(plan.spec.border, plan.source.width, plan.tap_step),
        m_border_value(to_accumulator<Sum>(plan.spec.border_value)),
        m_margin(plan.margin),
        m_aligned(plan.aligned_loads) {}

  [[nodiscard]] KOPIX_INLINE Strip strip(std::int64_t image, std::int64_t first_element, int elements) const {
    const int packs = (elements + depth - 1) / depth;
    const Range inner = m_plane.step == 1
                            ? blocks_within(first_element - m_margin, m_plane.width - 2 * m_margin, packs)
                            : Range{0, 0};
    return {image, first_element, packs, inner, SmallDivisor(larger(inner.size(), 1))};
  }

  template <class Team, class Tile>
  KOPIX_INLINE void load(const Team& team, const Tile& tile, const Strip& strip, std::int64_t first_row,
                         int bands) const {
    const Range inner_bands = blocks_within(first_row, m_plane.rows, bands);
    Source::with_pointer(m_source, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      const std::int64_t corner = strip.image + (first_row + inner_bands.begin * depth) * m_plane.row_stride +
                                  strip.first_element + strip.inner.begin * depth;
      if (m_aligned) {
        load_inner<true>(team, tile, strip, inner_bands, data, corner);
      } else {
        load_inner<false>(team, tile, strip, inner_bands, data, corner);
      }
    });

    // Mostly only the ends of the bands are left, and neighbouring threads then take those alone.
    const int skipped = inner_bands.size() == bands ? strip.inner.size() : 0;
    const int per_band = strip.packs - skipped;
    team.for_each(bands * per_band, [&](int item) KOPIX_INLINE_LAMBDA {
      const int band = item / per_band;
      const int index = item - band * per_band;
      const int pack = index < strip.inner.begin ? index : index + skipped;
      if (inner_bands.holds(band) && strip.inner.holds(pack)) return;
      tile.put(band, pack * depth,
               gather(strip.image, first_row + band * depth, strip.first_element + pack * depth));
    });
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

  template <bool Aligned, class Team, class Tile, class T>
  KOPIX_INLINE void load_inner(const Team& team, const Tile& tile, const Strip& strip, const Range& bands,
                               const T* data, std::int64_t corner) const {
    using Typed = Access<Sum, T>;
    const int items = bands.size() * strip.inner.size();
    KOPIX_NO_UNROLL
    for (int first = team.lane(); first < items; first += InFlight * Team::threads) {
      typename Typed::template Fetched<depth, depth> fetched[InFlight];
      Division places[InFlight];
      KOPIX_UNROLL
      for (int turn = 0; turn < InFlight; ++turn) {
        if (turn > 0 && first + turn * Team::threads >= items) continue;
        places[turn] = strip.inner_size.divide(first + turn * Team::threads);
        const auto [band, pack] = places[turn];
        const T* const block = data + (corner + band * depth * m_plane.row_stride + pack * depth);
        KOPIX_UNROLL
        for (int i = 0; i < depth; ++i) {
          if constexpr (Aligned) {
            load_words<depth * sizeof(T)>(block + i * m_plane.row_stride, fetched[turn].words[i]);
          } else {
            load_misaligned<T, depth>(block + i * m_plane.row_stride, fetched[turn].words[i]);
          }
        }
      }
      KOPIX_UNROLL
      for (int turn = 0; turn < InFlight; ++turn) {
        if (turn == 0 || first + turn * Team::threads < items) {
          const auto [band, pack] = places[turn];
          tile.put(bands.begin + band, (strip.inner.begin + pack) * depth,
                   Typed::decode(m_source, fetched[turn]));
        }
      }
    }
  }

  [[nodiscard]] KOPIX_INLINE Block<Sum, depth, depth> gather(std::int64_t image, std::int64_t first_row,
                                                             std::int64_t first_element) const {
    std::int64_t rows[depth];
    std::int64_t columns[depth];
    KOPIX_UNROLL
    for (int i = 0; i < depth; ++i) {
      rows[i] = m_rows(first_row + i);
      columns[i] = m_columns(first_element + i);
    }
    // Loading the first element in place of a constant keeps the loads free of branches.
    auto block = Source::template gather<depth, depth>(m_source, [&](int i, int j) KOPIX_INLINE_LAMBDA {
      return image + larger<std::int64_t>(rows[i], 0) * m_plane.row_stride +
             larger<std::int64_t>(columns[j], 0) * m_plane.step;
    });
    KOPIX_UNROLL
    for (int i = 0; i < depth; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < depth; ++j) {
        if (rows[i] < 0 || columns[j] < 0) block[i][j] = m_border_value;
      }
    }
    return block;
  }

  Operand m_source;
  Plane m_plane;
  BorderMap m_rows;
  BorderMap m_columns;
  Sum m_border_value;
  int m_margin;
  bool m_aligned;
};

}  // namespace kopix::detail
