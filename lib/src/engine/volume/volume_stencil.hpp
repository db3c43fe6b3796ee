#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <kopix/detail/stencil/correlate.hpp>
#include <kopix/detail/window/sliver.hpp>

#include "engine/volume/plane_loader.hpp"
#include "engine/volume/tuning.hpp"
#include "engine/volume/volume_plan.hpp"

// Separable filters of three axes in one pass. See docs/engines/volume.md.

namespace kopix::detail {

/// Calls body(count) with a constant from Low to High. A test before each tap would cost as much as the tap.
template <int Low, int High, class Body>
KOPIX_INLINE void with_count(int count, const Body& body) {
  if constexpr (!compiling_for_device) {
    body(count);
  } else if constexpr (Low == High) {
    body(Low);
  } else if (constexpr int middle = (Low + High) / 2; count <= middle) {
    with_count<Low, middle>(count, body);
  } else {
    with_count<middle + 1, High>(count, body);
  }
}

/// A team marches through the planes with one tile. It filters the tile's rows and columns in scratch while
/// the next plane is on its way, and keeps the third axis as sums in registers.
template <class Exec, class Sum, int MostTaps>
class VolumeStencil : public AlignedByKokkos {
 public:
  static constexpr VolumeTuning tuning = volume_tuning<Exec>(MostTaps, sizeof(Sum));
  static constexpr int items = tuning.items();
  static constexpr int threads = is_gpu<Exec> ? items : 1;

 private:
  static constexpr int run = tuning.run;
  static constexpr int pack = access_bytes / sizeof(Sum);
  static constexpr int held_rows = tuning.rows + MostTaps - 1;
  static constexpr int held_cols = tuning.cols + MostTaps - 1;
  using Loader = PlaneLoader<Sum, items, held_rows, held_cols, std::min(tuning.rows, tuning.cols)>;
  /// An odd number of packs spreads a column over the banks.
  static constexpr int pitch = ((held_cols + Loader::spare_lines + pack - 1) / pack | 1) * pack;
  static_assert(held_cols % pack == 0);

  struct Scratch {
    Pack<Sum, pack> pixels[(held_rows + Loader::spare_lines) * pitch / pack];
    Pack<Sum, pack> filtered_rows[held_rows * tuning.cols / pack];
    std::int64_t table[Loader::table_length];
  };

  struct Taps {
    Sum weights[MostTaps] = {};
    int count;
    int first;

    explicit Taps(const AxisFilter& filter) : count(filter.count()), first(static_cast<int>(filter.first)) {
      std::ranges::transform(filter.taps, weights, [](double tap) { return static_cast<Sum>(tap); });
    }
  };

 public:
  static constexpr int scratch_bytes = sizeof(Scratch);

  VolumeStencil(const FilterSpec& spec, const Positions& tiles, std::int64_t segment)
      : m_loader(spec, tuning.rows + spec.vertical.count() - 1, tuning.cols + spec.horizontal.count() - 1,
                 pitch),
        m_destination(spec.destination),
        m_tiles(tiles),
        m_divide(spec),
        m_depth(spec.depth),
        m_vertical(spec.vertical),
        m_horizontal(spec.horizontal),
        m_planes(static_cast<int>(spec.destination.extents[frame_axis])),
        m_rows(static_cast<int>(spec.destination.extents[row_axis])),
        m_cols(static_cast<int>(spec.destination.extents[col_axis])),
        m_segment(static_cast<int>(segment)) {
    // A plane meets the last tap first.
    std::reverse(m_depth.weights, m_depth.weights + m_depth.count);
  }

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    constexpr int turns = items / Team::threads;
    Scratch& scratch = *reinterpret_cast<Scratch*>(team.scratch());
    Indices at;
    m_tiles.read(team.number(), at);
    const int front = static_cast<int>(at[frame_axis]) * m_segment;
    const int top = static_cast<int>(at[row_axis]) * tuning.rows;
    const int left = static_cast<int>(at[col_axis]) * tuning.cols;
    const int planes = smaller(m_segment, m_planes - front) + m_depth.count - 1;
    const int first_plane = front + m_depth.first;
    m_loader.fill_table(team, top + m_vertical.first, left + m_horizontal.first, scratch.table);
    team.barrier();

    typename Loader::Share shares[turns];
    typename Loader::Fetched fetched[turns] = {};
    std::int64_t places[turns];
    // Sum k is that of the result which needs k more planes.
    Block<Sum, run, MostTaps> sums[turns] = {};
    for (int turn = 0; turn < turns; ++turn) {
      shares[turn] = m_loader.share(turn * Team::threads + team.lane(), top + m_vertical.first,
                                    left + m_horizontal.first, at[channel_axis]);
      m_loader.fetch(shares[turn], scratch.table, first_plane, fetched[turn]);
      const unsigned item = turn * Team::threads + team.lane();
      const Indices first{front, top + item / tuning.cols * run, left + item % tuning.cols, at[channel_axis]};
      places[turn] = m_destination.offset(first);
    }
    KOPIX_NO_UNROLL
    for (int plane = 0; plane < planes; ++plane) {
      for (int turn = 0; turn < turns; ++turn) {
        m_loader.store(shares[turn], fetched[turn], first_plane + plane,
                       reinterpret_cast<Sum*>(scratch.pixels));
        if (plane + 1 < planes)
          m_loader.fetch(shares[turn], scratch.table, first_plane + plane + 1, fetched[turn]);
      }
      team.barrier();
      filter_rows(team, scratch);
      team.barrier();
      for (int turn = 0; turn < turns; ++turn) {
        const unsigned item = turn * Team::threads + team.lane();
        const auto row = static_cast<int>(item / tuning.cols * run);
        const auto col = static_cast<int>(item % tuning.cols);
        add_plane(
            filter_column(reinterpret_cast<const Sum*>(scratch.filtered_rows) + row * tuning.cols + col),
            sums[turn]);
        if (plane >= m_depth.count - 1)
          store(sums[turn][0], places[turn], col < m_cols - left ? m_rows - top - row : 0);
      }
    }
  }

 private:
  /// Result i is the sum of weights[k] * value_at(i + k).
  template <int Count, class ValueAt>
  KOPIX_INLINE static Pack<Sum, Count> correlated(const ValueAt& value_at, const Taps& taps, int count) {
    Pack<Sum, Count> results{};
    KOPIX_UNROLL_ON_DEVICE
    for (int k = 0; k < count; ++k) {
      KOPIX_VECTORISE
      for (int i = 0; i < Count; ++i) results[i] = multiply_add(value_at(i + k), taps.weights[k], results[i]);
    }
    return results;
  }

  template <class Team>
  KOPIX_INLINE void filter_rows(const Team& team, Scratch& scratch) const {
    constexpr unsigned packs = tuning.cols / pack;
    using Packed = Pack<Sum, pack>;
    const unsigned end = (tuning.rows + m_vertical.count - 1) * packs;
    with_count<1, MostTaps>(m_horizontal.count, [&](int count) KOPIX_INLINE_LAMBDA {
      KOPIX_NO_UNROLL
      for (unsigned item = team.lane(); item < end; item += Team::threads) {
        const Packed* const first = &scratch.pixels[item / packs * (pitch / pack) + item % packs];
        Sum values[pack + MostTaps - 1];
        KOPIX_UNROLL
        for (int k = 0; k < pack + MostTaps - 1; k += pack) {
          const Packed loaded = first[k / pack];
          KOPIX_UNROLL
          for (int i = 0; i < pack; ++i) values[k + i] = loaded[i];
        }
        scratch.filtered_rows[item] =
            correlated<pack>([&](int k) KOPIX_INLINE_LAMBDA { return values[k]; }, m_horizontal, count);
      }
    });
  }

  [[nodiscard]] KOPIX_INLINE Pack<Sum, run> filter_column(const Sum* first) const {
    Pack<Sum, run> results;
    with_count<1, MostTaps>(m_vertical.count, [&](int count) KOPIX_INLINE_LAMBDA {
      results = correlated<run>([&](int k) KOPIX_INLINE_LAMBDA { return first[k * tuning.cols]; }, m_vertical,
                                count);
    });
    return results;
  }

  /// Each sum moves down one place as it takes the plane.
  KOPIX_INLINE void add_plane(const Pack<Sum, run>& plane, Block<Sum, run, MostTaps>& sums) const {
    with_count<1, MostTaps>(m_depth.count, [&](int count) KOPIX_INLINE_LAMBDA {
      const int last = count - 1;
      KOPIX_UNROLL_ON_DEVICE
      for (int k = 0; k <= last; ++k) {
        KOPIX_VECTORISE
        for (int i = 0; i < run; ++i)
          sums[k][i] =
              multiply_add(plane[i], m_depth.weights[k], k < last ? sums[smaller(k + 1, last)][i] : 0);
      }
    });
  }

  /// Stores the first `count` of an item's results, and moves its `place` on to the next plane.
  KOPIX_INLINE void store(const Pack<Sum, run>& sums, std::int64_t& place, int count) const {
    Block<Sum, 1, run> column;
    KOPIX_UNROLL
    for (int i = 0; i < run; ++i) column[i][0] = sums[i];
    SliverWriter{m_destination, place, m_destination.row, count}.store_all<AnyTypeAs<Sum>, false>(
        m_divide(column));
    place += m_destination.frame;
  }

  Loader m_loader;
  DeviceImage m_destination;
  Positions m_tiles;
  Divide<Sum> m_divide;
  Taps m_depth;
  Taps m_vertical;
  Taps m_horizontal;
  int m_planes;
  int m_rows;
  int m_cols;
  int m_segment;
};

/// `spec` is in_volume_order, and has at most MostTaps on each axis.
template <class Sum, int MostTaps, class Exec>
void run_volume_stencil(const Exec& exec, std::string_view operation, const FilterSpec& spec) {
  using Kernel = VolumeStencil<Exec, Sum, MostTaps>;
  constexpr VolumeTuning tuning = Kernel::tuning;
  constexpr int teams = teams_that_fit(tuning.teams, Kernel::threads, Kernel::scratch_bytes);
  const Shape shape = spec.destination.shape();
  PerAxis counts{1, divide_up(shape.rows, tuning.rows), divide_up(shape.cols, tuning.cols), shape.channels};
  const std::int64_t segment = planes_per_segment(shape.frames, spec.depth.count() - 1,
                                                  counts[row_axis] * counts[col_axis] * shape.channels,
                                                  std::int64_t{teams} * multiprocessors_of(exec));
  counts[frame_axis] = divide_up(shape.frames, segment);
  launch_on_positions({ordered_grid(counts, {channel_axis, col_axis, row_axis, frame_axis}), {}},
                      max_work_items, [&](const Positions& tiles, std::int64_t count) {
                        launch_teams<Kernel::threads, teams>(exec, {operation, "volume"}, count,
                                                             Kernel::scratch_bytes,
                                                             Kernel(spec, tiles, segment));
                      });
}

}  // namespace kopix::detail
