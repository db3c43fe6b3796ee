#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <kopix/detail/kernel/access.hpp>
#include <kopix/detail/stencil/correlate.hpp>
#include <kopix/detail/stencil/slab_ring.hpp>

namespace kopix::detail {

/// Taps that are passed among the kernel's arguments, and so need no device allocation.
template <class Sum>
struct DirectTaps {
  int count;
  Sum value[max_direct_taps] = {};

  explicit DirectTaps(const AxisFilter& filter) : count(filter.count()) {
    std::ranges::transform(filter.taps, value, to_accumulator<Sum>);
  }
};

/// Filters slabs along their rows, from scratch to scratch. An item is a run of one channel in one slab.
template <class Sum>
class HorizontalPass {
 public:
  explicit HorizontalPass(const StencilPlan& plan)
      : m_taps(plan.spec.horizontal),
        m_runs_per_slab(plan.tile.strip_width / stencil_run),
        m_channels(plan.tap_step),
        m_tap_bytes(plan.tap_step * column_pitch),
        m_shift_bytes(plan.shift * column_pitch) {}

  /// An item's slab, and the first column of its run.
  [[nodiscard]] KOPIX_INLINE Division place_of(int item) const {
    const auto [slab, run] = m_runs_per_slab.divide(item);
    const auto [pixel_run, channel] = m_channels.divide(run);
    return {slab, pixel_run * stencil_run * m_channels.divisor() + channel};
  }

  template <class Tile>
  KOPIX_INLINE void operator()(const Tile& input, const Tile& output, int slab, int column) const {
    constexpr int depth = Tile::depth;
    const int start = column * column_pitch;
    int from = input.slab_offset(slab) + start + m_shift_bytes;
    // On a GPU, a window that moves by few columns takes fewer registers and less of the instruction cache.
    constexpr int at_once = compiling_for_device ? 2 : depth;
    const auto sums =
        correlate<stencil_run, at_once, depth>(m_taps.value, m_taps.count, [&]() KOPIX_INLINE_LAMBDA {
          Block<Sum, depth, at_once> group;
          KOPIX_UNROLL
          for (int i = 0; i < at_once; ++i, from += m_tap_bytes) group[i] = input.at(from);
          return group;
        });

    int to = output.slab_offset(slab) + start;
    KOPIX_UNROLL
    for (int i = 0; i < stencil_run; ++i, to += m_tap_bytes) output.at(to) = sums[i];
  }

 private:
  DirectTaps<Sum> m_taps;
  FastDivisor m_runs_per_slab;
  FastDivisor m_channels;
  int m_tap_bytes;
  int m_shift_bytes;
};

/// Where a batch's results go.
struct OutputBatch {
  /// The offset of the first row's first element.
  std::int64_t corner;
  int rows;
  /// The strip's columns that lie in the destination.
  int first_column;
  int end_column;
};

/// A finish converts a block of quotients to the values that are stored. Only the elements for which
/// `wanted(i, j)` holds are real pixels.
struct NoFinish {
  template <class Quotients, class Wanted>
  KOPIX_INLINE const Quotients& operator()(const Quotients& quotients, const Wanted& /*wanted*/) const {
    return quotients;
  }
};

/// Calls a functor on each real pixel, converted to Working.
template <class Working, class Functor>
struct FunctorFinish {
  Functor functor;

  template <class Quotient, int Length, int Count, class Wanted>
  KOPIX_INLINE auto operator()(const Block<Quotient, Length, Count>& quotients, const Wanted& wanted) const {
    using Result = std::remove_cvref_t<decltype(functor(Working{}))>;
    static_assert(std::is_arithmetic_v<Result>, "kopix: the functor must return a number");
    Block<Result, Length, Count> results;
    KOPIX_UNROLL
    for (int i = 0; i < Count; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Length; ++j) {
        results[i][j] = wanted(i, j) ? functor(static_cast<Working>(quotients[i][j])) : Result{};
      }
    }
    return results;
  }
};

/// Filters slabs down their columns, from scratch to the destination. An item is a run of `depth` columns.
template <class Sum, class Destination, class Finish>
class VerticalPass {
  static constexpr int depth = vector_bytes / sizeof(Sum);

 public:
  VerticalPass(const StencilPlan& plan, const Region& images, const Finish& finish)
      : m_taps(plan.spec.vertical),
        m_divide(plan.spec, plan.spec.results_fit),
        m_finish(finish),
        m_destination{images.data, images.type},
        m_layout(plan.destination),
        m_row_bytes(m_layout.row_stride * size_of(images.type)),
        m_items_across(plan.tile.strip_width / depth),
        // Where packs cannot be stored, a thread's columns are spread out, so that single stores coalesce.
        m_item_step(plan.destination.rows_aligned_alike ? depth : 1),
        m_column_step(plan.destination.rows_aligned_alike ? 1 : m_items_across.divisor()),
        m_step_bytes(m_column_step / plan.bundle * m_layout.step * size_of(images.type)),
        m_is_identity(plan.spec.vertical.is_identity()) {}

  /// An item's run of rows, and its first column.
  [[nodiscard]] KOPIX_INLINE Division place_of(int item) const {
    const auto [run, across] = m_items_across.divide(item);
    return {run, across * m_item_step};
  }

  /// `offset_of(column)` is how far a column lies from the batch's corner in the destination.
  template <class Tile, class OffsetOf>
  KOPIX_INLINE void operator()(const Tile& input, const OutputBatch& batch, int run, int column,
                               const OffsetOf& offset_of) const {
    int slab = run * (stencil_run / depth);
    const auto next_slab = [&]() KOPIX_INLINE_LAMBDA { return input.get(slab++, column, m_column_step); };
    const auto quotients =
        m_divide(m_is_identity ? first_run<stencil_run, depth, depth, Sum>(next_slab)
                               : correlate<stencil_run, depth, depth>(m_taps.value, m_taps.count, next_slab));
    const int rows = batch.rows - run * stencil_run;
    const std::int64_t corner = batch.corner + static_cast<unsigned>(run * stencil_run) * m_layout.row_stride;
    if (m_layout.rows_aligned_alike && rows >= stencil_run && column >= batch.first_column &&
        column + depth <= batch.end_column) {
      return finish(
          quotients, [](int, int) { return true; },
          [&](const auto& results) KOPIX_INLINE_LAMBDA {
            Destination::store_rows(m_destination, results, corner + static_cast<unsigned>(column),
                                    m_row_bytes);
          });
    }
    bool is_inside[depth];
    KOPIX_UNROLL
    for (int j = 0; j < depth; ++j) {
      const int at = column + j * m_column_step;
      is_inside[j] = at >= batch.first_column && at < batch.end_column;
    }
    finish(
        quotients, [&](int i, int j) KOPIX_INLINE_LAMBDA { return i < rows && is_inside[j]; },
        [&](const auto& results) KOPIX_INLINE_LAMBDA {
          Destination::store_columns(m_destination, results, corner + offset_of(column), m_row_bytes,
                                     m_step_bytes, rows, is_inside);
        });
  }

 private:
  template <class Quotients, class Wanted, class Store>
  KOPIX_INLINE void finish(const Quotients& quotients, const Wanted& wanted, const Store& store) const {
    if (m_divide.rounds_by_magic_add()) {
      store(integers_from_magic_add(quotients));
    } else {
      store(m_finish(quotients, wanted));
    }
  }

  DirectTaps<Sum> m_taps;
  Divide<Sum> m_divide;
  Finish m_finish;
  Operand m_destination;
  ImageLayout m_layout;
  std::int64_t m_row_bytes;
  FastDivisor m_items_across;
  int m_item_step;
  /// From one of an item's columns to the next, in scratch and in the destination.
  int m_column_step;
  std::int64_t m_step_bytes;
  bool m_is_identity;
};

}  // namespace kopix::detail
