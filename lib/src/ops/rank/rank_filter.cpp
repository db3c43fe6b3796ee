#include <kopix/median.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

#include <kopix/detail/window/patches.hpp>

#include "backend/dispatch.hpp"
#include "engine/selection.hpp"
#include "engine/window/column_loader.hpp"

namespace kopix::detail {

/// A small window that lies inside the source is sorted in registers. Any other is read several times.
template <class Working>
class RankWindow {
 public:
  static constexpr SliverTuning tuning{.length = 1, .blocks = sizeof(Working) == 4 ? 3 : 2};

  /// `footprint` has the spec's size, or is empty for a box.
  RankWindow(const WindowSpec& spec, const std::vector<double>& footprint, std::int64_t places,
             std::int64_t rank)
      : m_source(spec, static_cast<Working>(spec.border_value)),
        m_places(static_cast<int>(places)),
        m_rank(static_cast<int>(rank)),
        m_is_box(footprint.empty()) {
    for (int axis = 0; axis < channel_axis; ++axis) m_size[axis] = static_cast<int>(spec.size[axis]);
    for (std::size_t place = 0; place < footprint.size(); ++place)
      m_mask[place / 32] |= (footprint[place] != 0 ? 1U : 0U) << place % 32;
    if (places > most_sorted) return;
    const PerAxis& strides = spec.source.strides;
    const int area = m_size[row_axis] * m_size[col_axis];
    for (int place = 0, found = 0; found < places; ++place) {
      if (!holds(place)) continue;
      m_offsets[found++] = place / area * strides[frame_axis] +
                           place % area / m_size[col_axis] * strides[row_axis] +
                           place % m_size[col_axis] * strides[col_axis];
    }
  }

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const WindowPlaces& places = m_source.places();
    const Indices corner{places.start(sliver.at, frame_axis), places.start(sliver.at, row_axis),
                         places.start(sliver.at, col_axis), sliver.at[channel_axis]};
    const auto is_inside = [&](const FoldingBorder& line, int axis) KOPIX_INLINE_LAMBDA {
      return line.holds(static_cast<int>(corner[axis]), m_size[axis]);
    };
    if (m_places > most_sorted || !is_inside(places.frames, frame_axis) ||
        !is_inside(places.rows, row_axis) || !is_inside(places.cols, col_axis)) {
      return sliver.store_one(0, by_bisection(corner));
    }
    sliver.store_one(
        0, m_places <= few_sorted ? by_sorting<few_sorted>(corner) : by_sorting<most_sorted>(corner));
  }

 private:
  static constexpr int few_sorted = 12;
  static constexpr int most_sorted = 32;

  [[nodiscard]] KOPIX_INLINE bool holds(int place) const {
    return m_is_box || (m_mask[place / 32] >> place % 32 & 1U) != 0;
  }

  /// The rank among the pixels that are not NaN.
  [[nodiscard]] KOPIX_INLINE std::int64_t rank_among(std::int64_t count) const {
    return count == m_places ? m_rank : (2 * m_rank + 1) * count / (2 * m_places);
  }

  template <int Count>
  [[nodiscard]] KOPIX_INLINE double by_sorting(const Indices& corner) const {
    const std::int64_t first = m_source.image().offset(corner);
    Pack<Working, Count> values = AnyTypeAs<Working>::template gather<Count, 1>(
        m_source.image().operand, [&](int, int k) KOPIX_INLINE_LAMBDA { return first + m_offsets[k]; })[0];
    int count = 0;
    KOPIX_UNROLL_ON_DEVICE
    for (int k = 0; k < Count; ++k) {
      const bool counts = k < m_places && !Kokkos::isnan(values[k]);
      count += counts ? 1 : 0;
      values[k] = counts ? values[k] : static_cast<Working>(infinity);
    }
    Network<Count>::sort(values.element);
    const auto rank = static_cast<int>(rank_among(count));
    Working chosen = values[0];
    KOPIX_UNROLL_ON_DEVICE
    for (int k = 1; k < Count; ++k) chosen = k == rank ? values[k] : chosen;
    return count == 0 ? not_a_number : chosen;
  }

  [[nodiscard]] KOPIX_INLINE double by_bisection(const Indices& corner) const {
    const auto visit = [&](const auto& add) KOPIX_INLINE_LAMBDA {
      KOPIX_NO_UNROLL
      for (int frame = 0; frame < m_size[frame_axis]; ++frame) {
        KOPIX_NO_UNROLL
        for (int col = 0; col < m_size[col_axis]; ++col) {
          const auto column = m_source.column(static_cast<int>(corner[frame_axis]) + frame,
                                              static_cast<int>(corner[col_axis]) + col, corner[channel_axis]);
          KOPIX_NO_UNROLL
          for (int row = 0; row < m_size[row_axis]; ++row) {
            if (holds((frame * m_size[row_axis] + row) * m_size[col_axis] + col))
              add(m_source.template load<1>(column, static_cast<int>(corner[row_axis]) + row)[0][0]);
          }
        }
      }
    };
    std::int64_t count = 0;
    return select_from_visited(
        visit,
        [&](std::int64_t all) KOPIX_INLINE_LAMBDA { return RankPair{rank_among(all), rank_among(all)}; },
        count);
  }

  ColumnLoader<AnyTypeAs<Working>> m_source;
  int m_size[channel_axis] = {};
  int m_places;
  int m_rank;
  bool m_is_box;
  std::uint32_t m_mask[max_rank_footprint / 32] = {};
  /// Of each place from the window's corner.
  std::int64_t m_offsets[most_sorted] = {};
};

namespace {

PerAxis checked_rank_window(std::string_view operation, const RankOptions& options) {
  const Shape& footprint = options.footprint.shape();
  if (footprint.elements() > max_rank_footprint) {
    fail(operation, "the footprint has ", footprint.elements(), " places, but may have at most ",
         max_rank_footprint);
  }
  if (footprint != Shape{}) return per_axis(footprint);
  const PerAxis box{options.depth, options.vertical.value_or(options.size),
                    options.horizontal.value_or(options.size), 1};
  for (const std::int64_t side : box) {
    if (side < 1 || side > max_median_size)
      fail(operation, "a side of the window is ", side, ", but must be 1 to ", max_median_size);
  }
  return box;
}

}  // namespace

template <class Exec>
void run_rank_filter(const Exec& exec, std::string_view operation, const Region& source,
                     const Region& destination, const RankOptions& options) {
  const PerAxis size = checked_rank_window(operation, options);
  const std::vector<double>& footprint = options.footprint.values();
  const std::int64_t places =
      size[frame_axis] * size[row_axis] * size[col_axis] - std::ranges::count(footprint, 0.0);
  if (options.rank < 0 || options.rank >= places)
    fail(operation, "rank is ", options.rank, ", but the window has ", places,
         " places, whose ranks start at 0");
  const WindowSpec spec =
      make_window_spec(operation, {"source", source}, destination, size, surroundings_of(options));
  if (destination.empty()) return;
  const bool fits_single = holds_exactly(ElementType::f32, spec.border_value);
  with_working_type(fits_single ? working_type(source.type) : ElementType::f64, [&](auto zero) {
    run_patches(exec, operation, destination, Patch(destination.extents, spec.source),
                RankWindow<decltype(zero)>(spec, footprint, places, options.rank));
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                              \
  template void run_rank_filter(const Exec&, std::string_view, const Region&, const Region&, \
                                const RankOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
