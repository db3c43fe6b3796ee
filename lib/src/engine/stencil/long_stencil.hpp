#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <kopix/detail/backend/launch.hpp>
#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/kernel/border.hpp>
#include <kopix/detail/kernel/odometer.hpp>
#include <kopix/detail/plan/integers.hpp>
#include <kopix/detail/plan/launch_in_parts.hpp>
#include <kopix/detail/plan/walk.hpp>
#include <kopix/detail/stencil/correlate.hpp>
#include <kopix/detail/stencil/tuning.hpp>

namespace kopix::detail {

/// Filters down the columns in f64, with any number of taps, which it reads from memory. An item is a run of
/// one column; neighbouring items take neighbouring columns, so that their loads coalesce. The destination is
/// transposed, so a team passes its results through scratch to make the stores coalesce too.
template <int Run, int Threads>
class LongStencil {
  using Any = AnyTypeAs<double>;
  static constexpr int group = 4;
  enum Track : std::uint8_t { source_track, destination_track, row_track, tracks };

 public:
  static constexpr int run = Run;
  static constexpr int threads = Threads;

  /// An item's results. Its size is an odd number of 8-byte words, which avoids bank conflicts in shared
  /// memory.
  struct Finished {
    double values[run];
    std::int64_t offset;
    std::int64_t rows;
    std::int64_t padding;
  };

  /// `columns` walks the first rows of the source and the destination.
  LongStencil(const FilterSpec& spec, const double* taps, const Walk& columns, std::int64_t items)
      : m_source{columns.operands[source_track].data, spec.sources[0].type},
        m_destination{columns.operands[destination_track].data, spec.destination.type},
        m_border(spec.border, spec.sources[0].extents[row_axis]),
        m_divide(spec),
        m_taps(taps),
        m_tap_count(spec.vertical.count()),
        m_items(static_cast<int>(items)),
        m_border_value(spec.border_value),
        m_first(spec.vertical.first),
        m_rows(spec.destination.extents[row_axis]),
        m_source_stride(spec.sources[0].strides[row_axis]),
        m_destination_stride(spec.destination.strides[row_axis]) {
    for (int axis = 0; axis < columns.rank; ++axis) {
      m_odometer.add_axis(columns.extents()[axis], [&](int track) {
        return track == row_track ? 0 : columns.operands[track].strides[axis];
      });
    }
    m_odometer.add_axis(divide_up(m_rows, run), [](int track) { return track == row_track ? run : 0; });
  }

  template <class Team>
  KOPIX_INLINE void operator()(const Team& team) const {
    auto* const finished = reinterpret_cast<Finished*>(team.scratch());
    const int item = team.number() * threads + team.lane();
    finished[team.lane()].rows = 0;
    if (item < m_items) filter(item, finished[team.lane()]);
    team.barrier();
    Any::with_pointer(m_destination, [&](auto* data) KOPIX_INLINE_LAMBDA {
      for (int number = team.lane(); number < run * threads; number += threads) {
        const Finished& one = finished[number / run];
        const int row = number % run;
        if (row >= one.rows) continue;
        data[one.offset + row * m_destination_stride] =
            narrow<std::remove_reference_t<decltype(*data)>>(one.values[row]);
      }
    });
  }

 private:
  KOPIX_INLINE void filter(int item, Finished& finished) const {
    std::int64_t place[tracks];
    m_odometer.read(item, place);
    std::int64_t next_row = m_first + place[row_track];
    const auto sums = correlate<run, group, 1>(m_taps, m_tap_count, [&]() KOPIX_INLINE_LAMBDA {
      // BorderMap::load would branch on the border and on the type for each load. This issues the group's
      // loads together, with row 0 in place of a row outside, and then drops those values.
      std::int64_t rows[group];
      KOPIX_UNROLL
      for (std::int64_t& row : rows) row = m_border(next_row++);
      auto values = Any::gather<1, group>(m_source, [&](int i, int) KOPIX_INLINE_LAMBDA {
        return place[source_track] + larger<std::int64_t>(rows[i], 0) * m_source_stride;
      });
      KOPIX_UNROLL
      for (int i = 0; i < group; ++i) {
        if (rows[i] < 0) values[i][0] = m_border_value;
      }
      return values;
    });
    const auto results = m_divide(sums);
    KOPIX_UNROLL
    for (int i = 0; i < run; ++i) finished.values[i] = results[i][0];
    finished.offset = place[destination_track] + place[row_track] * m_destination_stride;
    finished.rows = m_rows - place[row_track];
  }

  Operand m_source;
  Operand m_destination;
  BorderMap m_border;
  Divide<double> m_divide;
  Odometer<tracks> m_odometer;
  const double* m_taps;
  int m_tap_count;
  int m_items;
  double m_border_value;
  std::int64_t m_first;
  std::int64_t m_rows;
  std::int64_t m_source_stride;
  std::int64_t m_destination_stride;
};

template <class Exec>
void launch_long_stencil(const Exec& exec, std::string_view operation, const FilterSpec& spec,
                         const double* taps, const Walk& columns) {
  constexpr LongKernelTuning tuning = StencilTuningFor<Exec>::long_taps();
  using Kernel = LongStencil<tuning.run, tuning.threads>;
  constexpr int scratch_bytes = Kernel::threads * sizeof(typename Kernel::Finished);
  constexpr int min_teams = teams_that_fit(tuning.teams_per_multiprocessor, tuning.threads, scratch_bytes);
  launch_in_parts(columns, [&](const Walk& part) {
    const std::int64_t column_count = part.operands[0].shape().elements();
    const std::int64_t items = column_count * divide_up(spec.destination.extents[row_axis], Kernel::run);
    if (items > max_work_items && column_count > 1) return false;
    launch_teams<Kernel::threads, min_teams>(exec, {operation, "long"}, divide_up(items, Kernel::threads),
                                             scratch_bytes, Kernel(spec, taps, part, items));
    return true;
  });
}

/// Runs the vertical pass of `spec` alone; `taps` are its taps in the execution space's memory.
template <class Exec>
void run_long_stencil(const Exec& exec, std::string_view operation, const FilterSpec& spec,
                      const double* taps) {
  const std::array first_rows{spec.sources[0].sliced(row_axis, 0, 1),
                              spec.destination.sliced(row_axis, 0, 1)};
  launch_long_stencil(exec, operation, spec, taps, make_walk(first_rows));
}

}  // namespace kopix::detail
