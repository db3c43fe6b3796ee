#pragma once

#include <algorithm>
#include <cstdint>

#include <kopix/detail/kernel/border.hpp>
#include <kopix/detail/kernel/reader.hpp>
#include <kopix/detail/stencil/near_border.hpp>
#include <kopix/detail/stencil/slab_ring.hpp>
#include <kopix/detail/stencil/stencil_passes.hpp>

namespace kopix::detail {

/// Filters the rows of a bundle from memory straight into the ring. A bundle's strip is only a few pixels
/// wide, so a copy of its input with the halo would take as much scratch as the ring. An item is a run of one
/// row of one image.
template <class Sum, class SourceReader>
class BundleRows {
  static constexpr int sources = SourceReader::source_count;
  static constexpr int depth = vector_bytes / sizeof(Sum);
  static constexpr int run = bundle_run(depth);
  static constexpr int group = depth == 4 && sources == 1 ? 8 : 4;
  /// The elements of a table in scratch: the source's columns that stand for those of the strip's input.
  using Columns = Pack<int, 4>;

 public:
  template <class Load>
  BundleRows(const StencilPlan& plan, const Walk& images, const Load& load)
      : m_reader(load, images.sources()),
        m_taps(plan.spec.horizontal),
        m_rows(plan.spec.border, plan.sources[0].rows),
        m_columns(plan.spec.border, plan.sources[0].width / plan.bundle),
        m_source_cols(static_cast<int>(plan.sources[0].width / plan.bundle)),
        m_border_value(to_accumulator<Sum>(plan.spec.border_value)),
        m_table_start(plan.tile.scratch_bytes - plan.tile.table_bytes),
        m_table_length(plan.tile.table_bytes / static_cast<int>(sizeof(int))),
        m_bundle(plan.bundle),
        m_batch_rows(plan.tile.batch_slabs * depth),
        m_fast(plan.lanes_go_down ? m_batch_rows : plan.bundle),
        m_slow(plan.lanes_go_down ? plan.bundle : m_batch_rows),
        m_items(plan.tile.strip_width / run * m_batch_rows),
        m_lanes_go_down(plan.lanes_go_down),
        m_is_constant(plan.spec.border == Border::constant) {
    std::copy_n(plan.sources.begin(), sources, m_layouts);
    for (int source = 0; source < sources; ++source)
      m_steps[source] = static_cast<int>(m_layouts[source].step);
  }

  /// The team must pass a barrier before it filters.
  template <class Team>
  KOPIX_INLINE void start(const Team& team, int first_pixel) const {
    auto* const table = reinterpret_cast<int*>(team.scratch() + m_table_start);
    KOPIX_NO_UNROLL
    for (int k = team.lane(); k < m_table_length; k += Team::threads)
      table[k] = static_cast<int>(larger<std::int64_t>(m_columns(first_pixel + k), 0));
  }

  /// `images` holds the offset of the team's bundle in each source.
  template <class Team>
  KOPIX_INLINE void operator()(const Team& team, const std::int64_t* images, std::int64_t first_row,
                               int first_pixel, const SlabRing<Sum>& ring, int slabs) const {
    KOPIX_NO_UNROLL
    for (int item = team.lane(); item < m_items; item += Team::threads) {
      const auto [rest, fast] = m_fast.divide(item);
      const auto [run_number, slow] = m_slow.divide(rest);
      const int row = m_lanes_go_down ? fast : slow;
      const int member = m_lanes_go_down ? slow : fast;
      if (row >= slabs * depth) continue;
      const std::int64_t source_row = m_rows.map<false>(first_row + row);
      std::int64_t lines[sources];
      KOPIX_UNROLL
      for (int source = 0; source < sources; ++source) {
        lines[source] = images[source] + larger<std::int64_t>(source_row, 0) * m_layouts[source].row_stride +
                        static_cast<unsigned>(member) * m_layouts[source].member_step;
      }
      const auto* const table = reinterpret_cast<const Columns*>(team.scratch() + m_table_start);
      int pixel = run_number * run;
      const auto sums = correlate<run, group, 1>(m_taps.value, m_taps.count, [&]() KOPIX_INLINE_LAMBDA {
        int columns[group];
        KOPIX_UNROLL
        for (int i = 0; i < group; i += 4) {
          const Columns some = table[static_cast<unsigned>(pixel + i) / 4];
          KOPIX_UNROLL
          for (int k = 0; k < 4; ++k) columns[i + k] = some[k];
        }
        const auto loaded = m_reader.gather_along(lines, m_steps, columns);
        Block<Sum, 1, group> values;
        KOPIX_UNROLL
        for (int i = 0; i < group; ++i) values[i] = narrowed<Sum>(loaded[i]);
        if (m_is_constant) {
          const unsigned inside = source_row == BorderMap::outside ? 0 : m_source_cols;
          KOPIX_UNROLL
          for (int i = 0; i < group; ++i) {
            const auto col = static_cast<unsigned>(first_pixel + pixel + i);
            if (col >= inside) values[i][0] = m_border_value;
          }
        }
        pixel += group;
        return values;
      });
      int offset = ring.slab_offset(row / depth) + (run_number * run * m_bundle + member) * column_pitch;
      KOPIX_UNROLL
      for (int i = 0; i < run; ++i, offset += m_bundle * column_pitch)
        ring.at(offset, row & (depth - 1)) = sums[i][0];
    }
  }

 private:
  SourceReader m_reader;
  DirectTaps<Sum> m_taps;
  ImageLayout m_layouts[sources];
  int m_steps[sources] = {};
  NearBorder m_rows;
  BorderMap m_columns;
  int m_source_cols;
  Sum m_border_value;
  int m_table_start;
  int m_table_length;
  int m_bundle;
  int m_batch_rows;
  FastDivisor m_fast;
  FastDivisor m_slow;
  int m_items;
  bool m_lanes_go_down;
  bool m_is_constant;
};

}  // namespace kopix::detail
