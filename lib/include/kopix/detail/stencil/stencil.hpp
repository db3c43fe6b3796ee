#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>
#include <kopix/detail/stencil/bundle_stencil.hpp>
#include <kopix/detail/stencil/stencil_loader.hpp>
#include <kopix/detail/stencil/stencil_passes.hpp>
#include <kopix/detail/stencil/tuning.hpp>

namespace kopix::detail {

/// Both passes of a separable filter. For each batch a team loads new rows, filters them horizontally into a
/// ring that still holds the rows above, and filters the ring vertically. No row of a segment is read twice.
template <class Sum, class SourceReader, class Destination, class Finish, int InFlight>
class SeparableStencil : AlignedByKokkos {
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
  SeparableStencil(const StencilPlan& plan, const Walk& images, const Load& load, const Finish& finish)
      : m_loader(plan, images, load),
        m_horizontal(plan),
        m_vertical(plan, images.operands[0], finish),
        m_tile(plan.tile),
        m_input{0, m_tile.input_width * column_pitch, m_tile.batch_slabs},
        m_ring{m_input.count * m_input.slab_bytes, m_tile.strip_width * column_pitch,
               m_tile.batch_slabs + m_tile.halo_slabs},
        m_destination(plan.destination),
        m_source_start(plan.source_start),
        m_source_row(plan.spec.vertical.first),
        m_extra_elements(plan.shift + (plan.spec.horizontal.count() - 1) * plan.tap_step),
        m_lead(plan.lead),
        m_segment_rows(plan.segment_rows),
        // The first batch takes the part of the halo that does not fill a batch, so that no batch mixes halo
        // and output rows.
        m_first_slabs((plan.tile.halo_slabs + plan.tile.batch_slabs - 1) % plan.tile.batch_slabs + 1) {
    if (m_tile.input_width == 0) m_input = m_ring;
    // Teams that share cache lines run together, as with a repeated source or interleaved images.
    add_image_axes(plan, images, true);
    m_odometer.add_axis(plan.strips,
                        [&](int track) { return track == strip_track ? plan.tile.strip_width : 0; });
    m_odometer.add_axis(plan.segments,
                        [&](int track) { return track == segment_track ? plan.segment_rows : 0; });
    add_image_axes(plan, images, false);
  }

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    std::int64_t place[tracks];
    m_odometer.read(team.number(), place);
    const std::int64_t first_element = place[strip_track] - m_lead;
    const std::int64_t first_row = place[segment_track];
    int rows_left = static_cast<int>(smaller<std::int64_t>(m_destination.rows - first_row, m_segment_rows));
    int slabs_left = (rows_left + stencil_run - 1) / stencil_run * (stencil_run / depth) + m_tile.halo_slabs;
    OutputBatch batch{
        place[destination_track] + first_row * m_destination.row_stride + first_element * m_destination.step,
        0, pin_in_register(first_element < 0 ? m_lead : 0),
        pin_in_register(static_cast<int>(
            smaller<std::int64_t>(m_destination.width - first_element, m_tile.strip_width)))};
    auto cursor = m_loader.start(place + source_track, m_source_row + first_row, slabs_left,
                                 first_element + m_source_start, batch.end_column + m_extra_elements);

    const auto horizontal_places =
        team.places([&](int item) KOPIX_INLINE_LAMBDA { return m_horizontal.place_of(item); });
    const auto vertical_places =
        team.places([&](int item) KOPIX_INLINE_LAMBDA { return m_vertical.place_of(item); });

    using Tile = SlabRing<Sum>;
    const bool two_passes = m_tile.input_width > 0;
    int halo_left = m_tile.halo_slabs;
    int head = 0;
    KOPIX_NO_UNROLL
    for (int slabs = smaller(m_first_slabs, slabs_left); slabs > 0;
         slabs = smaller(m_tile.batch_slabs, slabs_left)) {
      const Tile input(team.scratch(), m_input, two_passes ? 0 : head);
      const Tile newest(team.scratch(), m_ring, head);
      if (!two_passes) team.barrier();
      m_loader.load(team, input, cursor, slabs);
      team.barrier();
      if (two_passes) {
        team.for_each_place(horizontal_places, slabs, batch.end_column,
                            [&](int slab, int column)
                                KOPIX_INLINE_LAMBDA { m_horizontal(input, newest, slab, column); });
        team.barrier();
      }
      if (halo_left > 0) {
        halo_left -= slabs;
      } else {
        batch.rows = smaller(rows_left, slabs * depth);
        const Tile oldest(team.scratch(), m_ring, newest.place_of(m_tile.batch_slabs));
        team.for_each_place(vertical_places, slabs / (stencil_run / depth), batch.end_column,
                            [&](int run, int column) KOPIX_INLINE_LAMBDA {
                              m_vertical(oldest, batch, run, column, [&](unsigned at) KOPIX_INLINE_LAMBDA {
                                return at * m_destination.step;
                              });
                            });
        batch.corner += static_cast<unsigned>(slabs * depth) * m_destination.row_stride;
        rows_left -= slabs * depth;
      }
      head = newest.place_of(slabs);
      slabs_left -= slabs;
    }
  }

 private:
  void add_image_axes(const StencilPlan& plan, const Walk& images, bool sharing) {
    for (int axis = 0; axis < images.rank; ++axis) {
      bool shares = images.operands[0].strides[axis] < plan.destination.step;
      for (int source = 0; source < SourceReader::source_count; ++source)
        shares |= std::abs(images.sources()[source].strides[axis]) <
                  std::max<std::int64_t>(std::abs(plan.sources[source].step), 1);
      if (shares != sharing) continue;
      m_odometer.add_axis(images.extents()[axis], [&](int track) {
        return track < strip_track ? images.operands[track].strides[axis] : 0;
      });
    }
  }

  StencilLoader<Sum, SourceReader, InFlight> m_loader;
  HorizontalPass<Sum> m_horizontal;
  VerticalPass<Sum, Destination, Finish> m_vertical;
  Odometer<tracks> m_odometer;
  StencilTile m_tile;
  /// Without a horizontal pass, the input is the ring.
  SlabLayout m_input;
  SlabLayout m_ring;
  ImageLayout m_destination;
  std::int64_t m_source_start;
  std::int64_t m_source_row;
  int m_extra_elements;
  int m_lead;
  int m_segment_rows;
  int m_first_slabs;
};

/// The planner's limits for a kernel with the given tuning, on this device.
template <class Exec>
StencilTuning stencil_limits(const Exec& exec, const SeparableKernelTuning& tuning) {
  const int multiprocessors = multiprocessors_of(exec);
  const auto limits = [&](int teams, HostCache cache) {
    return TeamLimits{scratch_for(exec, teams, tuning.threads, cache), multiprocessors * teams};
  };
  // On a host, strips that fit L2 are up to a third faster than those that fit L1, whose rows are too short
  // for the processor to prefetch.
  return {tuning.batch_items, limits(tuning.teams_per_multiprocessor, HostCache::l2),
          limits(tuning.bundle_teams_per_multiprocessor, HostCache::l1)};
}

template <class Kernel, int Threads, int MinTeams, class Exec, class... Functors>
void launch_stencil(const Exec& exec, std::string_view operation, const StencilPlan& plan,
                    const Functors&... functors) {
  launch_in_parts(plan.images, [&](const Walk& part) {
    const std::int64_t image_count = part.operands[0].shape().elements();
    const std::int64_t teams = plan.bundles * plan.strips * plan.segments * image_count;
    if (teams > max_work_items && image_count > 1) return false;
    launch_teams<Threads, MinTeams>(exec, {operation, path_of(plan)}, teams, plan.tile.scratch_bytes,
                                    Kernel(plan, part, functors...));
    return true;
  });
}

/// destination = finish(filter(load(sources...))), for at most max_direct_taps taps per axis. Sum is the type
/// of spec.accumulator.
template <class Sum, class Destination, class... Sources, class Exec, class Load, class Finish>
void run_stencil(const Exec& exec, std::string_view operation, const FilterSpec& spec, const Load& load,
                 const Finish& finish) {
  if (spec.destination.empty()) return;
  using SourceReader = Reader<Load, Sources...>;
  constexpr SeparableKernelTuning tuning =
      StencilTuningFor<Exec>::separable(has_heavy_loads<Sum, SourceReader>);
  const StencilPlan plan = plan_stencil(spec, stencil_limits(exec, tuning));
  if (plan.bundle > 1) {
    using Kernel = BundleStencil<Sum, SourceReader, Destination, Finish>;
    return launch_stencil<Kernel, tuning.threads, tuning.bundle_teams_per_multiprocessor>(exec, operation,
                                                                                          plan, load, finish);
  }
  using Kernel = SeparableStencil<Sum, SourceReader, Destination, Finish, tuning.in_flight>;
  launch_stencil<Kernel, tuning.threads, tuning.teams_per_multiprocessor>(exec, operation, plan, load,
                                                                          finish);
}

}  // namespace kopix::detail
