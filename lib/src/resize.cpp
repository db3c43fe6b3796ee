#include <kopix/resample.hpp>

#include <algorithm>

#include <kopix/engine/interpolate.hpp>
#include <kopix/planner/checks.hpp>

#include "dispatch.hpp"

// Places are ratios of whole numbers, so no error grows along a line.

namespace kopix::detail {

/// One axis, from `from` pixels to `to`.
struct Stretch {
  std::int64_t from;
  std::int64_t to;
};

/// Pixel i has its centre at ((2 i + 1) from - to) / (2 to) in the source.
template <class Working>
class LinearStretch {
 public:
  class Cursor {
   public:
    KOPIX_INLINE Cursor(const LinearStretch& axis, std::int64_t index) : m_axis(axis) {
      // One pixel further on, it is never negative.
      const auto parts = static_cast<std::uint64_t>((2 * index + 1) * (axis.m_last + 1) + axis.m_parts / 2);
      const std::uint64_t whole = parts / static_cast<std::uint32_t>(axis.m_parts);
      m_whole = static_cast<int>(whole) - 1;
      m_rest = static_cast<int>(parts - whole * static_cast<std::uint32_t>(axis.m_parts));
    }

    KOPIX_INLINE Between<Working> next() {
      const int rounded = m_axis.m_nearest && m_rest >= m_axis.m_parts / 2 ? m_whole + 1 : m_whole;
      const int rest = m_axis.m_nearest ? 0 : m_rest;
      const Between<Working> place{
          static_cast<std::uint32_t>(smaller(larger(rounded, 0), m_axis.m_last)),
          static_cast<std::uint32_t>(smaller(rounded + (rest > 0 ? 1 : 0), m_axis.m_last)),
          quotient<true>(static_cast<Working>(rest), m_axis.m_divisor, m_axis.m_reciprocal)};
      m_rest += m_axis.m_step_rest;
      const bool carries = m_rest >= m_axis.m_parts;
      m_rest -= carries ? m_axis.m_parts : 0;
      m_whole = smaller(m_whole + m_axis.m_step + (carries ? 1 : 0), m_axis.m_last);
      return place;
    }

   private:
    const LinearStretch& m_axis;
    int m_whole;
    int m_rest;
  };

  LinearStretch(const Stretch& stretch, bool nearest)
      : m_nearest(nearest),
        m_last(static_cast<int>(stretch.from - 1)),
        m_parts(static_cast<int>(2 * stretch.to)),
        m_step(static_cast<int>(stretch.from / stretch.to)),
        m_step_rest(static_cast<int>(2 * (stretch.from % stretch.to))),
        m_divisor(static_cast<Working>(m_parts)),
        m_reciprocal(1 / m_divisor) {}

 private:
  bool m_nearest;
  int m_last;
  int m_parts;
  int m_step;
  int m_step_rest;
  Working m_divisor;
  Working m_reciprocal;
};

template <class Working>
struct StretchMapping {
  static constexpr bool has_border = false;
  using Cursor = typename LinearStretch<Working>::Cursor;

  LinearStretch<Working> vertical;
  LinearStretch<Working> horizontal;

  [[nodiscard]] KOPIX_INLINE Cursor rows_from(const Indices& at) const { return {vertical, at[row_axis]}; }
  [[nodiscard]] KOPIX_INLINE Cursor cols_from(const Indices& at) const { return {horizontal, at[col_axis]}; }
};

struct Stretching {
  Located source;
  Located destination;
  Stretch vertical;
  Stretch horizontal;
};

/// Walks the source's pixels along one axis. Each has `to` parts, and each of the destination's takes `from`.
class Coverage {
 public:
  KOPIX_INLINE Coverage(const Stretch& stretch, std::int64_t index, std::int64_t stride)
      : m_stretch(stretch), m_stride(stride) {
    const std::int64_t pixel = index * stretch.from / stretch.to;
    m_offset = pixel * stride;
    m_parts_left = static_cast<int>((pixel + 1) * stretch.to - index * stretch.from);
  }

  /// Calls add(parts, offset) for each pixel under the next of the destination's.
  template <class Add>
  KOPIX_INLINE void take(const Add& add) {
    KOPIX_NO_UNROLL
    for (auto wanted = static_cast<int>(m_stretch.from); wanted > 0;) {
      const int parts = smaller(wanted, m_parts_left);
      add(parts, m_offset);
      wanted -= parts;
      m_parts_left -= parts;
      if (m_parts_left > 0) continue;
      m_parts_left = static_cast<int>(m_stretch.to);
      m_offset += m_stride;
    }
  }

 private:
  const Stretch& m_stretch;
  std::int64_t m_stride;
  std::int64_t m_offset;
  int m_parts_left;
};

struct AreaResize : Stretching {
  static constexpr int rows = 16;
  static constexpr int blocks = 6;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    const Coverage columns(horizontal, at[col_axis], source.col);
    Coverage lines(vertical, at[row_axis], source.row);
    const auto area = static_cast<double>(vertical.from * horizontal.from);
    const std::int64_t first = destination.offset(at);
    const std::int64_t plane = source.plane(at);
    KOPIX_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      double sum = 0;
      AnyTypeAs<double>::with_pointer(source.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
        lines.take([&](int parts, std::int64_t line)
                       KOPIX_INLINE_LAMBDA { sum += parts * line_sum(data + plane + line, columns); });
      });
      store_one(destination, first + i * destination.row, sum / area);
    }
  }

  template <class T>
  KOPIX_INLINE static double line_sum(const T* line, Coverage columns) {
    using Sum = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    Sum sum = 0;
    columns.take([&](int parts, std::int64_t offset)
                     KOPIX_INLINE_LAMBDA { sum += parts * static_cast<Sum>(line[offset]); });
    return static_cast<double>(sum);
  }
};

namespace {

constexpr std::string_view resize_name = "resize";

template <class Working, int Group, class Exec>
void resize_linear(const Exec& exec, Region destination, const Stretching& job, bool nearest) {
  destination.extents[channel_axis] /= Group;
  const StretchMapping<Working> mapping{LinearStretch<Working>(job.vertical, nearest),
                                        LinearStretch<Working>(job.horizontal, nearest)};
  for_each_strip(exec, resize_name, destination,
                 Interpolation<Working, Group, is_gpu<Exec> ? 4 : 1, StretchMapping<Working>>{
                     job.source, job.destination, mapping, 0});
}

}  // namespace

template <class Exec>
void run_resize(const Exec& exec, const Region& source, const Region& destination,
                const ResizeOptions& options) {
  check_destination(resize_name, destination);
  const Region matched = match_frames_and_channels(resize_name, "source", source, destination);
  check_overlap(resize_name, "source", matched, destination, InPlace::refused);
  if (destination.empty()) return;
  if (source.empty())
    fail(resize_name, "source is ", source.shape(), ", and has no pixels for a destination of ",
         destination.shape());
  for (const Shape& shape : {source.shape(), destination.shape()}) {
    if (std::max(shape.rows, shape.cols) > max_resize_extent) {
      fail(resize_name, "an image is ", shape, ", but the limit is ", max_resize_extent, " rows or columns");
    }
  }

  const bool turned = is_column_major(destination);
  const Region from = transposed_if(turned, matched);
  const Region to = transposed_if(turned, destination);
  const Stretching job{Located(from),
                       Located(to),
                       {from.extents[row_axis], to.extents[row_axis]},
                       {from.extents[col_axis], to.extents[col_axis]}};
  if (options.method == Resampling::area) return for_each_strip(exec, resize_name, to, AreaResize{job});
  const bool nearest = options.method == Resampling::nearest;
  if (working_type(from.type, to.type) == ElementType::f64)
    return resize_linear<double, 1>(exec, to, job, nearest);
  // The channels of a colour pixel share their places and weights.
  const bool triples =
      to.extents[channel_axis] % 3 == 0 && job.source.channel == 1 && job.destination.channel == 1;
  triples ? resize_linear<float, 3>(exec, to, job, nearest) : resize_linear<float, 1>(exec, to, job, nearest);
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_resize(const Exec&, const Region&, const Region&, const ResizeOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
