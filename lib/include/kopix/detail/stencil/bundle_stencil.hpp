#pragma once

#include <cstdint>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/stencil/bundle_rows.hpp>
#include <kopix/detail/stencil/stencil_passes.hpp>

namespace kopix::detail {

/// Both passes of a separable filter, on a bundle of images that lie closer together than their pixels. It
/// works down a strip as SeparableStencil does, and its sums are the same, bit for bit. Column c of the ring
/// is pixel c / bundle of image c % bundle.
template <class Sum, class SourceReader, class Destination, class Finish>
class BundleStencil {
  static constexpr int depth = vector_bytes / sizeof(Sum);
  enum Track : std::uint8_t {
    destination_track,
    source_track,
    strip_track = source_track + SourceReader::source_count,
    segment_track,
    tracks
  };

 public:
  template <class Load>
  BundleStencil(const StencilPlan& plan, const Walk& images, const Load& load, const Finish& finish)
      : m_rows(plan, images, load),
        m_vertical(plan, images.operands[0], finish),
        m_ring{0, plan.tile.strip_width * column_pitch, plan.tile.batch_slabs + plan.tile.halo_slabs},
        m_tile(plan.tile),
        m_destination(plan.destination),
        m_source_row(plan.spec.vertical.first),
        m_source_col(static_cast<int>(plan.spec.horizontal.first)),
        m_bundle(plan.bundle),
        m_bundles(plan.bundles),
        m_overlap(plan.bundle_overlap),
        m_items_across(m_tile.strip_width / depth),
        m_lanes_in_turn(plan.stores_by_image ? m_tile.strip_width / depth / plan.bundle : plan.bundle),
        m_segment_rows(plan.segment_rows),
        m_first_slabs((m_tile.halo_slabs + m_tile.batch_slabs - 1) % m_tile.batch_slabs + 1),
        m_stores_by_image(plan.stores_by_image) {
    for (int track = 0; track < strip_track; ++track) {
      m_member_steps[track] =
          (track == destination_track ? plan.destination : plan.sources[track - source_track]).member_step;
    }
    // Neighbouring bundles share cache lines, so their teams run together.
    m_odometer.add_axis(plan.bundles, [&](int track) {
      return track < strip_track ? plan.bundle * m_member_steps[track] : 0;
    });
    m_odometer.add_axis(
        plan.strips, [&](int track) { return track == strip_track ? m_tile.strip_width / plan.bundle : 0; });
    m_odometer.add_axis(plan.segments,
                        [&](int track) { return track == segment_track ? plan.segment_rows : 0; });
    m_odometer.add_axis(images.extents()[0], [&](int track) {
      return track < strip_track ? images.operands[track].strides[0] : 0;
    });
  }

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    std::int64_t place[tracks];
    m_odometer.read(team.number(), place);
    const int first_member = m_bundles.divide(team.number() + 1).remainder == 0 ? m_overlap : 0;
    KOPIX_UNROLL
    for (int track = 0; track < strip_track; ++track) place[track] -= first_member * m_member_steps[track];
    const auto first_pixel = static_cast<int>(place[strip_track]);
    std::int64_t source_row = m_source_row + place[segment_track];
    int rows_left =
        static_cast<int>(smaller<std::int64_t>(m_destination.rows - place[segment_track], m_segment_rows));
    int slabs_left = (rows_left + stencil_run - 1) / stencil_run * (stencil_run / depth) + m_tile.halo_slabs;
    std::int64_t corner = place[destination_track] + place[segment_track] * m_destination.row_stride +
                          first_pixel * m_destination.step;
    const int columns =
        smaller(static_cast<int>(m_destination.width) - first_pixel * m_bundle, m_tile.strip_width);
    m_rows.start(team, first_pixel + m_source_col);

    int halo_left = m_tile.halo_slabs;
    int head = 0;
    KOPIX_NO_UNROLL
    for (int slabs = smaller(m_first_slabs, slabs_left); slabs > 0;
         slabs = smaller(m_tile.batch_slabs, slabs_left)) {
      const SlabRing<Sum> newest(team.scratch(), m_ring, head);
      team.barrier();
      m_rows(team, place + source_track, source_row, first_pixel + m_source_col, newest, slabs);
      if (halo_left > 0) {
        halo_left -= slabs;
      } else {
        team.barrier();
        const SlabRing<Sum> oldest(team.scratch(), m_ring, newest.place_of(m_tile.batch_slabs));
        filter_down(team, oldest, {corner, smaller(rows_left, slabs * depth), 0, columns}, first_member);
        corner += static_cast<unsigned>(slabs * depth) * m_destination.row_stride;
        rows_left -= slabs * depth;
      }
      head = newest.place_of(slabs);
      source_row += slabs * depth;
      slabs_left -= slabs;
    }
  }

 private:
  template <class Team>
  KOPIX_INLINE void filter_down(const Team& team, const SlabRing<Sum>& ring, const OutputBatch& batch,
                                int first_member) const {
    KOPIX_NO_UNROLL
    for (int item = team.lane();; item += Team::threads) {
      const auto [run, across] = m_items_across.divide(item);
      if (run * stencil_run >= batch.rows) return;
      const auto [slow, fast] = m_lanes_in_turn.divide(across);
      const unsigned pixel = m_stores_by_image ? fast : slow;
      const int member = m_stores_by_image ? slow : fast;
      const int column = static_cast<int>(pixel) * m_bundle + member;
      if (member < first_member || column >= batch.end_column) continue;
      m_vertical(ring, batch, run, column, [&](int /*column*/) KOPIX_INLINE_LAMBDA {
        return pixel * m_destination.step + static_cast<unsigned>(member) * m_destination.member_step;
      });
    }
  }

  BundleRows<Sum, SourceReader> m_rows;
  VerticalPass<Sum, Destination, Finish> m_vertical;
  Odometer<tracks> m_odometer;
  std::int64_t m_member_steps[strip_track] = {};
  SlabLayout m_ring;
  StencilTile m_tile;
  ImageLayout m_destination;
  std::int64_t m_source_row;
  int m_source_col;
  int m_bundle;
  FastDivisor m_bundles;
  int m_overlap;
  FastDivisor m_items_across;
  /// The neighbouring lanes that store the images of one pixel, or the pixels of one image.
  FastDivisor m_lanes_in_turn;
  int m_segment_rows;
  int m_first_slabs;
  bool m_stores_by_image;
};

}  // namespace kopix::detail
