#pragma once

#include <cstdint>
#include <type_traits>

#include <kopix/detail/window/device_image.hpp>

// Samplers for operations whose windows are boxes that tile the source, and so need no border. `Source` is
// the Access that lists the source's possible types.

namespace kopix::detail {

struct BoxSize {
  std::int64_t row;
  std::int64_t col;
};

/// Reads boxes of whole pixels.
class BoxSampler {
 public:
  /// A box spans `depth` frames.
  BoxSampler(const Region& source, const BoxSize& size, std::int64_t depth)
      : m_image(source), m_size(size), m_depth(depth) {}

  /// Calls visit(i, value) for each element of box i, for Rows boxes downwards from box number `at`. Only the
  /// first `count` need exist, since the last of those is repeated for the rest. It takes Step x Step pixels
  /// of every box at a time, so that many loads are in flight. Step must divide both sides of a box.
  template <class Source, int Rows, int Step, class Visit>
  KOPIX_INLINE void visit_boxes(const Indices& at, int count, const Visit& visit) const {
    const std::int64_t corner = m_image.offset(
        {at[frame_axis] * m_depth, at[row_axis] * m_size.row, at[col_axis] * m_size.col, at[channel_axis]});
    Source::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      const auto* plane = data + corner;
      std::int64_t down = 0;
      KOPIX_NO_UNROLL
      for (std::int64_t left = m_depth * m_size.row; left > 0; left -= Step, down += Step) {
        if (down == m_size.row) {
          down = 0;
          plane += m_image.frame;
        }
        const auto* first = plane + down * m_image.row;
        KOPIX_NO_UNROLL
        for (std::int64_t along = 0; along < m_size.col; along += Step, first += Step * m_image.col) {
          visit_squares<Rows, Step>(first, count, visit);
        }
      }
    });
  }

 private:
  template <int Rows, int Step, class T, class Visit>
  KOPIX_INLINE void visit_squares(const T* first, int count, const Visit& visit) const {
    KOPIX_UNROLL
    for (int i = 0; i < Rows; ++i) {
      KOPIX_UNROLL
      for (int k = 0; k < Step * Step; ++k) visit(i, first[k / Step * m_image.row + k % Step * m_image.col]);
      first += i + 1 < count ? m_size.row * m_image.row : 0;
    }
  }

  DeviceImage m_image;
  BoxSize m_size;
  std::int64_t m_depth;
};

/// The scaling of one axis, from `from` pixels to `to`.
struct Stretch {
  std::int64_t from;
  std::int64_t to;
  /// Where the destination starts in the source, in parts of which a source pixel has `to`. Only that of a
  /// band is not 0.
  std::int64_t start = 0;
};

/// Steps through the source pixels that one destination pixel covers along an axis. To keep the weights whole
/// numbers, a source pixel is divided into `to` parts, so that a destination pixel covers `from` parts.
class Coverage {
 public:
  Coverage() = default;
  KOPIX_INLINE Coverage(const Stretch& stretch, std::int64_t pixel, int skipped_parts, std::int64_t stride)
      : m_offset(pixel * stride),
        m_parts(static_cast<int>(smaller(stretch.from, stretch.to - skipped_parts))),
        m_left(static_cast<int>(stretch.from) - m_parts) {}

  [[nodiscard]] KOPIX_INLINE std::int64_t offset() const { return m_offset; }
  /// How many parts of the current pixel are covered. After the last pixel this is 0, and the offset stays on
  /// that pixel, so it is still safe to load.
  [[nodiscard]] KOPIX_INLINE int parts() const { return m_parts; }

  KOPIX_INLINE void advance(const Stretch& stretch, std::int64_t stride) {
    m_parts = smaller(m_left, static_cast<int>(stretch.to));
    m_left -= m_parts;
    m_offset += m_parts > 0 ? stride : 0;
  }

 private:
  std::int64_t m_offset;
  int m_parts;
  int m_left;
};

/// Reads boxes whose edges cut through pixels, and weights each pixel by the area that the box covers.
class AreaSampler {
 public:
  AreaSampler(const Region& source, const Stretch& vertical, const Stretch& horizontal)
      : m_image(source),
        m_vertical(vertical),
        m_horizontal(horizontal),
        m_step(static_cast<int>(vertical.from / vertical.to)),
        m_step_rest(static_cast<int>(vertical.from % vertical.to)),
        m_area(static_cast<double>(vertical.from * horizontal.from)),
        m_reciprocal(1 / m_area) {}

  /// Finds the means of `count` boxes downwards from box number `at`, for Group adjacent channels. It calls
  /// visit(means, first) for RowsAtOnce boxes at a time, from the one at index `first`. The sums along rows
  /// are of type `Source::Value`.
  template <class Source, int Group, int RowsAtOnce, class Visit>
  KOPIX_INLINE void visit_means(const Indices& at, int count, const Visit& visit) const {
    const auto [col, skipped_along] = start_of(m_horizontal, at[col_axis]);
    const Coverage columns(m_horizontal, col, skipped_along, m_image.col);
    auto [row, skipped] = start_of(m_vertical, at[row_axis]);
    const std::int64_t plane = m_image.plane(at);
    KOPIX_NO_UNROLL
    for (int done = 0; done < count; done += RowsAtOnce) {
      Coverage lines[RowsAtOnce];
      KOPIX_UNROLL
      for (int i = 0; i < RowsAtOnce; ++i) {
        lines[i] = Coverage(m_vertical, row, skipped, m_image.row);
        if (done + i + 1 >= count) continue;
        const bool carries = skipped + m_step_rest >= m_vertical.to;
        skipped += m_step_rest - (carries ? static_cast<int>(m_vertical.to) : 0);
        row += m_step + (carries ? 1 : 0);
      }
      Block<double, Group, RowsAtOnce> results;
      Source::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
        results = means<typename Source::Value, Group>(data + plane, lines, columns);
      });
      visit(results, done);
    }
  }

 private:
  /// The source pixel in which box number `index` starts, and how many of its parts lie before the box.
  KOPIX_INLINE static Division start_of(const Stretch& stretch, std::int64_t index) {
    const auto parts = static_cast<std::uint64_t>(index * stretch.from + stretch.start);
    const auto each = static_cast<std::uint32_t>(stretch.to);
    return {static_cast<int>(parts / each), static_cast<int>(parts % each)};
  }

  template <class RowSum, int Group, class T, int Count>
  [[nodiscard]] KOPIX_INLINE Block<double, Group, Count> means(const T* plane, Coverage (&lines)[Count],
                                                               const Coverage& columns) const {
    Block<double, Group, Count> sums{};
    KOPIX_NO_UNROLL
    for (bool more = true; more;) {
      const auto along = row_sums<RowSum, Group>(plane, lines, columns);
      more = false;
      KOPIX_UNROLL
      for (int i = 0; i < Count; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j < Group; ++j) {
          // A box that has run out of rows has weight 0. Floats must skip it, since 0 times infinity is NaN.
          if (std::is_integral_v<T> || lines[i].parts() > 0)
            sums[i][j] += lines[i].parts() * static_cast<double>(along[i][j]);
        }
        lines[i].advance(m_vertical, m_image.row);
        more = more || lines[i].parts() > 0;
      }
    }
    KOPIX_UNROLL
    for (int k = 0; k < Group * Count; ++k) {
      double& sum = sums[k / Group][k % Group];
      sum = std::is_integral_v<RowSum> ? quotient<true>(sum, m_area, m_reciprocal) : sum / m_area;
    }
    return sums;
  }

  template <class RowSum, int Group, class T, int Count>
  [[nodiscard]] KOPIX_INLINE Block<RowSum, Group, Count> row_sums(const T* plane,
                                                                  const Coverage (&lines)[Count],
                                                                  Coverage columns) const {
    Block<RowSum, Group, Count> sums{};
    KOPIX_NO_UNROLL
    for (; columns.parts() > 0; columns.advance(m_horizontal, m_image.col)) {
      const T* const column = plane + columns.offset();
      KOPIX_UNROLL
      for (int k = 0; k < Group * Count; ++k) {
        sums[k / Group][k % Group] +=
            columns.parts() * static_cast<RowSum>(column[lines[k / Group].offset() + k % Group]);
      }
    }
    return sums;
  }

  DeviceImage m_image;
  Stretch m_vertical;
  Stretch m_horizontal;
  /// From one box to the next below it there are `m_step` pixels and `m_step_rest` parts.
  int m_step;
  int m_step_rest;
  double m_area;
  double m_reciprocal;
};

}  // namespace kopix::detail
