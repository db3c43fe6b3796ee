#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include <kopix/detail/window/device_image.hpp>
#include <kopix/options/warp.hpp>

// Where the results of a warp lie in its source.

namespace kopix::detail {

/// Affine maps, or a map of positions.
struct WarpGeometry {
  AffineMap common = {};
  /// Null if `common` serves all frames.
  const AffineMap* of_each_frame = nullptr;
  /// Has the destination's frames, rows and columns, and two channels: the row and the column.
  std::optional<Region> map = {};
};

/// A position along one axis: the pixel at or before it, and how far past that it lies, from 0 up to 1.
template <class Working>
struct Place {
  int pixel;
  Working past;
};

/// A position that is NaN or past max_warp_position gets this pixel, which no border can fold.
inline constexpr int nowhere = -(1 << 30);

template <class Working, class Real>
KOPIX_INLINE Place<Working> place_at(Real position) {
  if constexpr (std::is_same_v<Working, float> && std::is_same_v<Real, double>) {
    // The sum's mantissa is the position in fixed point, with 23 bits after the point. A GPU's conversions
    // would take several times as long.
    static_assert(max_warp_position == 0x1p28);
    const auto bits = same_bits<std::uint64_t>(position + 0x1.8p29);
    const auto low = static_cast<std::uint32_t>(bits);
    const std::uint32_t high = static_cast<std::uint32_t>(bits >> 32U) - 0x41C8'0000U;
    return {high + 0x8'0000U < 0x10'0000U ? static_cast<int>(funnel_shift(low, high, 23)) : nowhere,
            same_bits<float>((low & 0x7F'FFFFU) | 0x3F80'0000U) - 1};
  } else {
    // Just under a whole number the difference may round to 1, and an infinite pixel times 0 would be NaN.
    constexpr Working under_one = 1 - (sizeof(Working) == 4 ? 0x1p-24 : 0x1p-53);
    const Real whole = Kokkos::floor(position);
    const bool is_near = Kokkos::fabs(position) < static_cast<Real>(max_warp_position);
    return {is_near ? static_cast<int>(whole) : nowhere,
            smaller(static_cast<Working>(position) - static_cast<Working>(whole), under_one)};
  }
}

template <class Working>
struct WarpPosition {
  Place<Working> row;
  Place<Working> col;
};

class WarpPositions {
 public:
  /// `transposed` says that the destination's rows and columns are swapped. The source's never are.
  WarpPositions(const WarpGeometry& geometry, bool transposed)
      : m_common(geometry.common),
        m_of_each_frame(geometry.of_each_frame),
        m_map(oriented_map(geometry, transposed)),
        m_has_map(geometry.map.has_value()),
        m_transposed(transposed) {}

  /// What the results of one sliver share. With an affine map, result i lies at start + (at[row] + i) * step.
  struct Column {
    double start[2];
    double step[2];
    std::int64_t map_offset;
    int top;
    int length;
  };

  [[nodiscard]] KOPIX_INLINE Column column(const Indices& at, int length) const {
    Column found{{}, {}, 0, static_cast<int>(at[row_axis]), length};
    if (m_has_map) {
      found.map_offset = m_map.offset({at[frame_axis], at[row_axis], at[col_axis], 0});
      return found;
    }
    const AffineMap map = m_of_each_frame == nullptr ? m_common : m_of_each_frame[at[frame_axis]];
    const auto col = static_cast<double>(static_cast<int>(at[col_axis]));
    KOPIX_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      found.start[axis] =
          multiply_add(m_transposed ? map.matrix[axis][0] : map.matrix[axis][1], col, map.offset[axis]);
      found.step[axis] = m_transposed ? map.matrix[axis][1] : map.matrix[axis][0];
    }
    return found;
  }

  /// The positions of results `first`, `first` + 1 and so on. Those past the sliver's end repeat a real one,
  /// or go on as the affine map does.
  template <class Working, int Count>
  KOPIX_INLINE void find(const Column& column, int first, WarpPosition<Working> (&found)[Count]) const {
    if (!m_has_map) {
      const auto top = static_cast<double>(column.top + first);
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        found[i] = {place_at<Working>(multiply_add(column.step[0], top + i, column.start[0])),
                    place_at<Working>(multiply_add(column.step[1], top + i, column.start[1]))};
      }
      return;
    }
    branch_on_type<float, double>(m_map.operand.type, [&](auto zero) KOPIX_INLINE_LAMBDA {
      const auto* const data = static_cast<const decltype(zero)*>(m_map.operand.data) + column.map_offset;
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        const auto* const pair = data + smaller(first + i, column.length - 1) * m_map.row;
        found[i] = {place_at<Working>(pair[0]), place_at<Working>(pair[m_map.channel])};
      }
    });
  }

 private:
  static Region oriented_map(const WarpGeometry& geometry, bool transposed) {
    const Region map = geometry.map.value_or(Region{});
    return transposed ? map.swapped(row_axis, col_axis) : map;
  }

  AffineMap m_common;
  const AffineMap* m_of_each_frame;
  DeviceImage m_map;
  bool m_has_map;
  bool m_transposed;
};

}  // namespace kopix::detail
