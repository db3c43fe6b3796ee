#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/patch.hpp>
#include <kopix/detail/window/sliver.hpp>
#include <kopix/detail/window/window_places.hpp>

#include "engine/packs/pack_plan.hpp"
#include "engine/packs/tuning.hpp"

// Runs small windows of a constant size in registers, on a source whose rows are aligned runs of T. See
// docs/engines/packs.md.

namespace kopix::detail {

/// A thread makes a few rows of a pack of results. Each row that it loads serves all of them at once.
///
/// The functor's window has `down` rows and an odd number, `across`, of pixels that lie `step` elements
/// apart. `add(values, row, state)` gets each row as a pack of its `Value`, from the top, and
/// `finish(state, store)` passes the results to `store`.
template <class T, class Functor>
class PackKernel {
  using Value = typename Functor::Value;
  static constexpr int rows = Functor::tuning.rows;
  static constexpr int pack = Functor::tuning.pack;
  static constexpr int step = Functor::step;
  static constexpr int radius = Functor::across / 2 * step;
  /// The elements that are loaded on either side of the pack.
  static constexpr int margin = round_up(radius, pack);
  static constexpr int loaded_rows = rows + Functor::down - 1;
  static constexpr int loaded_packs = 1 + 2 * margin / pack;
  using Words = MemoryWords<std::uint32_t, pack * sizeof(T) / 4, pack * sizeof(T)>;
  using Loaded = Value[loaded_packs][pack];
  using Row = Pack<Value, pack + 2 * radius>;

 public:
  /// The first `edge_count` threads take the packs at the source's sides, which are slower, and would hold up
  /// the other threads of a warp.
  PackKernel(const PackPlan& plan, const Functor& functor, const Positions& edges, int edge_count,
             const Positions& inner)
      : m_source(plan.window.source),
        m_places(plan.window),
        m_destination(plan.window.destination),
        m_edges(edges),
        m_inner(inner),
        m_row_bytes(m_destination.row * size_of(m_destination.operand.type)),
        m_edge_count(edge_count),
        m_result_rows(static_cast<int>(plan.window.destination.extents[row_axis])),
        m_result_cols(static_cast<int>(plan.window.destination.extents[col_axis])),
        m_lead(plan.lead),
        m_left_packs(plan.left_packs),
        m_inner_packs(plan.inner_packs),
        m_rows_ahead(static_cast<int>(pack_prefetch_bytes / (plan.packs * sizeof(Words))) + loaded_rows),
        m_stores_packs(plan.stores_packs),
        m_constant(narrow<Value>(plan.window.border_value)),
        m_functor(functor) {
    // A border repeats whole pixels.
    m_places.cols = FoldingBorder(plan.window.border, plan.window.source.extents[col_axis] / step);
  }

  KOPIX_INLINE void operator()(int number) const {
    const bool is_edge = number < m_edge_count;
    Indices at;
    if (is_edge) {
      m_edges.read(number, at);
    } else {
      m_inner.read(number - m_edge_count, at);
    }
    const auto place = static_cast<int>(at[col_axis]);
    const int packs_before = !is_edge ? m_left_packs : place < m_left_packs ? 0 : m_inner_packs;
    at[col_axis] = (place + packs_before) * pack - m_lead;
    // The last rows are slower too, so they go first, and the launch does not end by waiting for them.
    at[row_axis] = at[row_axis] == 0 ? (m_result_rows - 1) / rows * rows : (at[row_axis] - 1) * rows;
    const int top = m_places.start(at, row_axis);
    const int left = m_places.start(at, col_axis) + radius - margin;
    const T* const plane = static_cast<const T*>(m_source.operand.data) + m_source.plane(at);
    typename Functor::State state{};
    if (!is_edge && m_places.rows.holds(top, loaded_rows)) {
      const T* const first = plane + top * m_source.row + left;
      if constexpr (compiling_for_device && Functor::tuning.prefetches)
        prefetch_later_rows(first + margin, top, number);
      KOPIX_UNROLL_ON_DEVICE
      for (int row = 0; row < loaded_rows; ++row) m_functor.add(load(first + row * m_source.row), row, state);
    } else {
      KOPIX_NO_UNROLL
      for (int row = 0; row < loaded_rows; ++row)
        m_functor.add(load_through_border(plane, top + row, left), row, state);
    }
    m_functor.finish(state, [&](const auto& results) KOPIX_INLINE_LAMBDA { store(at, results); });
  }

 private:
  KOPIX_INLINE void prefetch_later_rows(const T* own, int top, int number) const {
    // One request brings 64 bytes, which serves a few neighbouring threads.
    constexpr int sharers = 64 / (pack * sizeof(T));
    if (number % sharers != 0 || !m_places.rows.holds(top + m_rows_ahead, rows)) return;
    KOPIX_UNROLL
    for (int row = 0; row < rows; ++row) prefetch(own + (m_rows_ahead + row) * m_source.row);
  }

  /// The compiler drops the loads of the elements that no window covers.
  KOPIX_INLINE static Row covered(const Loaded& values) {
    Row row;
    KOPIX_UNROLL
    for (int k = 0; k < loaded_packs; ++k) {
      KOPIX_UNROLL
      for (int j = 0; j < pack; ++j) {
        const int place = k * pack + j - (margin - radius);
        if (place >= 0 && place < pack + 2 * radius) row[place] = values[k][j];
      }
    }
    return row;
  }

  KOPIX_INLINE static Row load(const T* first) {
    Loaded values;
    KOPIX_UNROLL
    for (int k = 0; k < loaded_packs; ++k) {
      const Words words = reinterpret_cast<const Words*>(first)[k];
      widen_words<T>(words.word, values[k]);
    }
    return covered(values);
  }

  [[nodiscard]] KOPIX_INLINE Row load_through_border(const T* plane, int row, int left) const {
    const T* const line = plane + m_places.rows(row) * m_source.row;
    const bool is_constant = m_places.rows.is_constant(row);
    const auto is_inside = [&](int col) KOPIX_INLINE_LAMBDA {
      return !is_constant && col >= 0 && col + pack <= m_places.cols.extent() * step;
    };
    // All whole packs are asked for before the first is used, so that their loads overlap.
    Words words[loaded_packs] = {};
    KOPIX_UNROLL
    for (int k = 0; k < loaded_packs; ++k) {
      if (is_inside(left + k * pack)) words[k] = *reinterpret_cast<const Words*>(line + left + k * pack);
    }
    Loaded values;
    KOPIX_UNROLL_ON_DEVICE
    for (int k = 0; k < loaded_packs; ++k) {
      widen_words<T>(words[k].word, values[k]);
      if (is_inside(left + k * pack)) continue;
      // Otherwise the compiler would fold all columns before the loop over the rows, and spill them.
      const int start = computed_here(left + k * pack);
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 0; j < pack; ++j) {
        // The division must round down, so it is made on a positive number.
        constexpr int bias = margin + pack;
        const int pixel = static_cast<int>(static_cast<unsigned>(start + j + bias * step) / step) - bias;
        const auto value = widened<Value>(line[(m_places.cols(pixel) - pixel) * step + start + j]);
        values[k][j] = is_constant || m_places.cols.is_constant(pixel) ? m_constant : value;
      }
    }
    return covered(values);
  }

  template <class Result>
  KOPIX_INLINE void store(const Indices& at, const Block<Result, pack, rows>& results) const {
    using Any = AnyTypeAs<float>;
    const auto col = static_cast<int>(at[col_axis]);
    const int count = smaller(m_result_rows - static_cast<int>(at[row_axis]), rows + 0);
    const std::int64_t first = m_destination.offset(at);
    if (m_stores_packs && count == rows && col >= 0 && col + pack <= m_result_cols)
      return Any::store_rows(m_destination.operand, results, first, m_row_bytes);
    KOPIX_NO_UNROLL
    for (int j = larger(-col, 0); j < smaller(m_result_cols - col, pack + 0); ++j) {
      SliverWriter{m_destination, first + j * m_destination.col, m_destination.row, count}.store_all<Any>(
          column_of(results, j));
    }
  }

  /// An index that is known only at run time would move the results out of a GPU's registers.
  template <class Result>
  KOPIX_INLINE static Block<Result, 1, rows> column_of(const Block<Result, pack, rows>& results, int col) {
    Block<Result, 1, rows> column;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i) {
      column[i][0] = results[i][compiling_for_device ? 0 : col];
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 1; compiling_for_device && j < pack; ++j)
        column[i][0] = j == col ? results[i][j] : column[i][0];
    }
    return column;
  }

  DeviceImage m_source;
  WindowPlaces m_places;
  DeviceImage m_destination;
  Positions m_edges;
  Positions m_inner;
  std::int64_t m_row_bytes;
  int m_edge_count;
  int m_result_rows;
  int m_result_cols;
  int m_lead;
  int m_left_packs;
  int m_inner_packs;
  int m_rows_ahead;
  bool m_stores_packs;
  Value m_constant;
  Functor m_functor;
};

template <class T, class Exec, class Functor>
void run_packs(const Exec& exec, const PackPlan& plan, const Functor& functor) {
  // A part of the grid holds whole rows of packs. Its one column stands for them.
  PerAxis extents = sliver_grid(plan.window.destination, Functor::tuning.rows);
  extents[col_axis] = 1;
  const Region whole = ordered_grid(extents, {col_axis, row_axis, channel_axis, frame_axis});
  launch_in_parts(PositionRange{whole, {}}, [&](const PositionRange& range) {
    const std::int64_t lines = range.region.shape().elements();
    if (lines * plan.packs > max_work_items) return false;
    const auto positions = [&](int packs) {
      PositionRange part = range;
      part.region.extents[col_axis] = std::max(packs, 1);
      return Positions(part);
    };
    const int edge_packs = plan.packs - plan.inner_packs;
    launch_items<256, pack_blocks>(
        exec, {plan.window.operation, "packs"}, lines * plan.packs,
        PackKernel<T, Functor>(plan, functor, positions(edge_packs), static_cast<int>(lines * edge_packs),
                               positions(plan.inner_packs)));
    return true;
  });
}

/// For an operation that another engine serves too: runs the window if that is faster here, and says whether
/// it did. `functor_for(zero of the source's type, step)` gets the step as an integral_constant, which is 3
/// for interleaved RGB.
template <class Exec, class Types, class FunctorFor>
bool try_packs(const Exec& exec, const WindowSpec& window, Types types, const FunctorFor& functor_for) {
  const bool is_rgb = window.destination.extents[channel_axis] == 3;
  // A window of one column is the same for any number of channels.
  const std::optional<WindowSpec> merged =
      is_rgb || window.size[col_axis] == 1 ? with_channels_in_rows(window) : std::nullopt;
  return with_type_in(types, window.source.type, [&](auto zero) {
    using T = decltype(zero);
    const auto run = [&]<class Functor>(const Functor& functor) {
      const std::optional<PackPlan> plan = plan_packs(merged.value_or(window), Functor::tuning.pack);
      if (!plan || !plan->is_efficient(Functor::tuning.rows)) return false;
      run_packs<T>(exec, *plan, functor);
      return true;
    };
    return merged ? run(functor_for(zero, std::integral_constant<int, 3>{}))
                  : run(functor_for(zero, std::integral_constant<int, 1>{}));
  });
}

}  // namespace kopix::detail
