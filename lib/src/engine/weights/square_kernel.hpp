#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/plan/fastest_axis.hpp>
#include <kopix/detail/plan/patch.hpp>
#include <kopix/detail/window/sliver.hpp>
#include <kopix/detail/window/window_places.hpp>

#include "engine/weights/square_plan.hpp"
#include "engine/weights/tuning.hpp"

// Sums a square kernel in f32, for a source whose rows are aligned runs of T. See docs/engines/kernels.md.

namespace kopix::detail {

/// A thread makes a few rows of a pack of results. Each row that it loads serves all of them at once. The
/// side is a constant, so the weights are operands of the instructions, and no branch comes between those.
template <class T, int Side>
class SquareKernel {
  static constexpr int pack = square_pack;
  static constexpr int radius = Side / 2;
  /// The packs that the windows reach on either side of the results'.
  static constexpr int reach = square_reach(Side);
  using Row = Pack<float, pack + Side - 1>;

 public:
  static constexpr SliverTuning tuning = square_tuning(Side);
  static constexpr int rows = tuning.length;

  /// The first `edge_count` threads take the packs at the source's sides, which are slower, and would hold up
  /// the other threads of a warp.
  SquareKernel(const SquarePlan& plan, const Positions& edges, int edge_count, const Positions& inner)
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
        m_stores_packs(plan.stores_packs),
        m_constant(static_cast<float>(plan.window.border_value)) {
    std::ranges::transform(plan.weights, m_weights, [](double weight) { return static_cast<float>(weight); });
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
    at[col_axis] = (place + (!is_edge               ? m_left_packs
                             : place < m_left_packs ? 0
                                                    : m_inner_packs)) *
                       pack -
                   m_lead;
    at[row_axis] *= rows;
    const int top = m_places.start(at, row_axis);
    const int left = m_places.start(at, col_axis);
    const T* const plane = static_cast<const T*>(m_source.operand.data) + m_source.plane(at);
    Block<float, pack, rows> sums{};
    if (!is_edge && m_places.rows.holds(top, rows + Side - 1)) {
      const T* const first = plane + top * m_source.row + left + radius;
      KOPIX_UNROLL_ON_DEVICE
      for (int row = 0; row < rows + Side - 1; ++row) add(load(first + row * m_source.row), row, sums);
    } else {
      KOPIX_NO_UNROLL
      for (int row = 0; row < rows + Side - 1; ++row) add(gather(plane, top + row, left), row, sums);
    }
    store(at, sums);
  }

 private:
  /// `own` is the pack under the results.
  KOPIX_INLINE static Row load(const T* own) {
    using Words = MemoryWords<std::uint32_t, sizeof(T), pack * sizeof(T)>;
    float values[2 * reach + 1][pack];
    KOPIX_UNROLL
    for (int k = 0; k <= 2 * reach; ++k) {
      const Words words = reinterpret_cast<const Words*>(own)[k - reach];
      widen_words<T>(words.word, values[k]);
    }
    Row row;
    KOPIX_UNROLL
    for (int j = 0; j < pack + Side - 1; ++j)
      row[j] = values[(j + reach * pack - radius) / pack][(j + reach * pack - radius) % pack];
    return row;
  }

  [[nodiscard]] KOPIX_INLINE Row gather(const T* plane, int row, int left) const {
    const T* const line = plane + m_places.rows(row) * m_source.row;
    Row values;
    KOPIX_UNROLL_ON_DEVICE
    for (int j = 0; j < pack + Side - 1; ++j) {
      const auto value = widened<float>(line[m_places.cols(left + j)]);
      values[j] = m_places.rows.is_constant(row) || m_places.cols.is_constant(left + j) ? m_constant : value;
    }
    return values;
  }

  KOPIX_INLINE void add(const Row& pixels, int row, Block<float, pack, rows>& sums) const {
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i) {
      if (row < i || row - i >= Side) continue;
      KOPIX_UNROLL
      for (int k = 0; k < Side; ++k) {
        KOPIX_VECTORISE
        for (int j = 0; j < pack; ++j)
          sums[i][j] = multiply_add(pixels[j + k], m_weights[(row - i) * Side + k], sums[i][j]);
      }
    }
  }

  KOPIX_INLINE void store(const Indices& at, const Block<float, pack, rows>& sums) const {
    using Any = AnyTypeAs<float>;
    const auto col = static_cast<int>(at[col_axis]);
    const int count = smaller(m_result_rows - static_cast<int>(at[row_axis]), rows);
    const std::int64_t first = m_destination.offset(at);
    if (m_stores_packs && count == rows && col >= 0 && col + pack <= m_result_cols)
      return Any::store_rows(m_destination.operand, sums, first, m_row_bytes);
    KOPIX_NO_UNROLL
    for (int j = larger(-col, 0); j < smaller(m_result_cols - col, pack); ++j) {
      Block<float, 1, rows> column;
      KOPIX_UNROLL
      for (int i = 0; i < rows; ++i)
        column[i][0] = j < 2 ? (j == 0 ? sums[i][0] : sums[i][1]) : (j == 2 ? sums[i][2] : sums[i][3]);
      SliverWriter{m_destination, first + j * m_destination.col, m_destination.row, count}.store_all<Any>(
          column);
    }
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
  bool m_stores_packs;
  float m_constant;
  /// Row by row.
  float m_weights[Side * Side] = {};
};

template <class T, int Side, class Exec>
void run_square_kernel(const Exec& exec, const SquarePlan& plan) {
  using Kernel = SquareKernel<T, Side>;
  // A part of the grid holds whole rows of packs. Its one column stands for them.
  PerAxis extents = sliver_grid(plan.window.destination, Kernel::rows);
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
    launch_items<256, Kernel::tuning.blocks>(
        exec, {plan.window.operation, "squares"}, lines * plan.packs,
        Kernel(plan, positions(edge_packs), static_cast<int>(lines * edge_packs),
               positions(plan.inner_packs)));
    return true;
  });
}

}  // namespace kopix::detail
