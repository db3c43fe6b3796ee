#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/window/device_image.hpp>

#include "engine/window/border_load.hpp"

namespace kopix::detail {

/// A position between two pixels of a row or a column, with the weight of the second. If that weight is 0,
/// `second` equals `first`, so that a NaN or an infinity next to the position does not reach the result.
template <class Working>
struct Between {
  std::int64_t first;
  std::int64_t second;
  Working weight;
};

/// Interpolates linearly. Unless both values are known to be Finite, it uses a longer formula that keeps
/// infinities, since the difference of two equal infinities is NaN.
template <bool Finite, class Working>
KOPIX_INLINE Working blend(Working first, Working second, Working weight) {
  if constexpr (Finite) return multiply_add(weight, second - first, first);
  // The test of the weight fails for NaN, which must give NaN even between equal values.
  return first == second && weight >= 0 ? first : multiply_add(weight, second, (1 - weight) * first);
}

/// Reads a source for a functor: windows and interpolated values, continued past the edges by a border. Where
/// a function takes a `constant`, that is the value of a constant border.
class Sampler {
 public:
  explicit Sampler(const Region& source, Border border = Border::nearest)
      : m_image(source),
        m_row_map(border, source.extents[row_axis]),
        m_col_map(border, source.extents[col_axis]),
        m_rows(source.extents[row_axis]),
        m_cols(source.extents[col_axis]) {}

  [[nodiscard]] KOPIX_INLINE const BorderMap& row_map() const { return m_row_map; }
  [[nodiscard]] KOPIX_INLINE const BorderMap& col_map() const { return m_col_map; }
  [[nodiscard]] KOPIX_INLINE std::int64_t rows() const { return m_rows; }

  /// One element, which must lie inside the source.
  [[nodiscard]] KOPIX_INLINE double load(const Indices& at) const { return m_image.load(at); }

  template <int Rows>
  [[nodiscard]] KOPIX_INLINE Block<double, 1, Rows> load_column(const Indices& top, int count) const {
    return m_image.load_column<Rows>(top, count);
  }

  /// Loads the Size x Size windows of a sliver of Rows results into registers. The window of result i is rows
  /// i to i + Size - 1 of `window`, and the first is centred on `centre`. The source's elements must be of
  /// type T.
  template <int Rows, int Size, class T, class Value>
  KOPIX_INLINE void load_window(const Indices& centre, T constant,
                                Value (&window)[Rows + Size - 1][Size]) const {
    const T* const plane = static_cast<const T*>(m_image.operand.data) + m_image.plane(centre);
    const std::int64_t top = centre[row_axis] - Size / 2;
    const std::int64_t left = centre[col_axis] - Size / 2;
    bool inside = top >= 0 && top + Rows + Size - 1 <= m_rows;
    std::int64_t cols[Size];
    KOPIX_UNROLL
    for (int j = 0; j < Size; ++j) cols[j] = left + j;
    if (left < 0 || left + Size > m_cols) {
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 0; j < Size; ++j) {
        cols[j] = m_col_map(cols[j]);
        inside = inside && cols[j] != BorderMap::outside;
      }
    }
    // Nearly all slivers take this path, which has no test between its loads.
    if (inside) {
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 0; j < Size; ++j) {
        const T* const column = plane + top * m_image.row + cols[j] * m_image.col;
        KOPIX_UNROLL
        for (int i = 0; i < Rows + Size - 1; ++i) window[i][j] = column[i * m_image.row];
      }
      return;
    }
    const auto load_at = [&](std::int64_t row, std::int64_t col)
                             KOPIX_INLINE_LAMBDA { return plane[row * m_image.row + col * m_image.col]; };
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Rows + Size - 1; ++i) {
      const std::int64_t row = m_row_map(top + i);
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 0; j < Size; ++j)
        window[i][j] = load_through_border(AlreadyMapped{}, AlreadyMapped{}, row, cols[j], constant, load_at);
    }
  }

  /// Loads `count` pixels of a column into the start of `line`, and the Tail pixels after them into its end.
  /// The elements between keep their values. Of `top`, only the row may lie outside the source.
  template <int Tail, class Working, int Length>
  KOPIX_INLINE void load_line(const Indices& top, int count, Working constant,
                              Working (&line)[Length]) const {
    const std::int64_t column = m_image.plane(top) + top[col_axis] * m_image.col;
    const auto fill = [&](const auto& load_row) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Length - Tail; ++i) {
        if (i < count) line[i] = load_row(i);
      }
      KOPIX_UNROLL
      for (int i = 0; i < Tail; ++i) line[Length - Tail + i] = load_row(count + i);
    };
    if (top[row_axis] >= 0 && top[row_axis] + count + Tail <= m_rows) {
      return AnyTypeAs<Working>::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
        const auto* const first = data + column + top[row_axis] * m_image.row;
        fill([&](int i) KOPIX_INLINE_LAMBDA { return widened<Working>(first[i * m_image.row]); });
      });
    }
    // A loop keeps the code for the border small, but cannot fill registers.
    Pack<Working, Length> bordered;
    clear_on_host(bordered);
    AnyTypeAs<Working>::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_NO_UNROLL
      for (int i = 0; i < count + Tail; ++i) {
        bordered[i] = m_row_map.load(top[row_axis] + i, constant, [&](std::int64_t row) KOPIX_INLINE_LAMBDA {
          return widened<Working>(data[column + row * m_image.row]);
        });
      }
    });
    fill([&](int i) KOPIX_INLINE_LAMBDA { return bordered[i]; });
  }

  /// Calls visit(indices) for each pixel of the source on the outline of the square of `radius` round
  /// `centre`. It skips pixels past the edges, whatever the border.
  template <class Visit>
  KOPIX_INLINE void visit_ring(const Indices& centre, std::int64_t radius, const Visit& visit) const {
    KOPIX_NO_UNROLL
    for (std::int64_t down = -radius; down <= radius; ++down) {
      const std::int64_t step = down == -radius || down == radius ? 1 : 2 * radius;
      KOPIX_NO_UNROLL
      for (std::int64_t along = -radius; along <= radius; along += step) {
        const Indices at{centre[frame_axis], centre[row_axis] + down, centre[col_axis] + along,
                         centre[channel_axis]};
        if (at[row_axis] >= 0 && at[row_axis] < m_rows && at[col_axis] >= 0 && at[col_axis] < m_cols)
          visit(at);
      }
    }
  }

  /// Interpolates bilinearly at Count positions in the frame of `at`, for Group adjacent channels from that
  /// of `at`. `position(i)` gives the `row` and `col` of each as a Between, to which the border has been
  /// applied. Only with HasBorder may one of their indices be BorderMap::outside.
  template <int Group, int Count, bool HasBorder, class Working, class Position>
  [[nodiscard]] KOPIX_INLINE Block<Working, Group, Count> linear(const Indices& at, Working constant,
                                                                 const Position& position) const {
    const std::int64_t plane = m_image.plane(at);
    Block<Working, Group, Count> results;
    AnyTypeAs<Working>::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        const auto place = position(i);
        results[i] = bilinear<Group, HasBorder>(data + plane, place.row, place.col, constant);
      }
    });
    return results;
  }

  /// Interpolates at `col` in each of Count rows from `top` downwards, in the frame and channel of `at`. All
  /// those pixels must lie inside the source.
  template <int Count, class Working>
  KOPIX_INLINE void linear_in_rows(const Indices& at, std::int64_t top, const Between<Working>& col,
                                   Working (&values)[Count]) const {
    AnyTypeAs<Working>::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      const auto* const left = data + m_image.plane(at) + top * m_image.row + col.first * m_image.col;
      const auto* const right = left + (col.second - col.first) * m_image.col;
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Count; ++i) {
        values[i] = blend<false>(widened<Working>(left[i * m_image.row]),
                                 widened<Working>(right[i * m_image.row]), col.weight);
      }
    });
  }

 private:
  template <int Group, bool HasBorder, class T, class Working>
  [[nodiscard]] KOPIX_INLINE Pack<Working, Group> bilinear(const T* plane, const Between<Working>& row,
                                                           const Between<Working>& col,
                                                           Working constant) const {
    const auto pixel = [&](std::int64_t down, std::int64_t along, int j) KOPIX_INLINE_LAMBDA {
      // Unlike load_through_border, this always loads: outside the source it takes the plane's first pixel
      // and discards it. A branch round each load would keep the four loads from overlapping.
      const bool outside = HasBorder && (down < 0 || along < 0);
      const T* const place = outside ? plane : plane + along * m_image.col + down * m_image.row;
      const auto value = widened<Working>(place[j]);
      return outside ? constant : value;
    };
    constexpr bool finite = std::is_integral_v<T> && !HasBorder;
    Pack<Working, Group> results;
    KOPIX_UNROLL
    for (int j = 0; j < Group; ++j) {
      const Working upper =
          blend<finite>(pixel(row.first, col.first, j), pixel(row.first, col.second, j), col.weight);
      const Working lower =
          blend<finite>(pixel(row.second, col.first, j), pixel(row.second, col.second, j), col.weight);
      results[j] = blend<finite>(upper, lower, row.weight);
    }
    return results;
  }

  DeviceImage m_image;
  BorderMap m_row_map;
  BorderMap m_col_map;
  std::int64_t m_rows;
  std::int64_t m_cols;
};

}  // namespace kopix::detail
