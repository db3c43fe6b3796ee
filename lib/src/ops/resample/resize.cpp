#include <kopix/resample.hpp>

#include <algorithm>
#include <numeric>

#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/interpolate.hpp"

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
  DeviceImage source;
  DeviceImage destination;
  Stretch vertical;
  Stretch horizontal;
};

/// Walks the source's pixels under one of the destination's. Each has `to` parts, and that one takes `from`.
class Coverage {
 public:
  Coverage() = default;
  KOPIX_INLINE Coverage(const Stretch& stretch, std::int64_t pixel, int skipped_parts, std::int64_t stride)
      : m_offset(pixel * stride),
        m_parts(static_cast<int>(smaller(stretch.from, stretch.to - skipped_parts))),
        m_left(static_cast<int>(stretch.from) - m_parts) {}

  [[nodiscard]] KOPIX_INLINE std::int64_t offset() const { return m_offset; }
  /// 0 past the last pixel, where the offset stays.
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

/// Sums InFlight rows of the destination side by side, for Group neighbouring channels. `Source::Value` holds
/// the sums along rows.
template <class Source, int Group, int InFlight>
struct AreaResize : Stretching {
  static constexpr int rows = 16;
  static constexpr int blocks = 3;
  using LineSum = typename Source::Value;

  explicit AreaResize(const Stretching& job)
      : Stretching(job),
        step(static_cast<int>(vertical.from / vertical.to)),
        step_rest(static_cast<int>(vertical.from % vertical.to)),
        area(static_cast<double>(vertical.from * horizontal.from)),
        reciprocal(1 / area) {}

  KOPIX_INLINE void operator()(const Indices& group, int count) const {
    const Indices at{group[frame_axis], group[row_axis], group[col_axis], group[channel_axis] * Group};
    const auto [col, skipped_along] = start_of(horizontal, at[col_axis]);
    const Coverage columns(horizontal, col, skipped_along, source.col);
    auto [row, skipped] = start_of(vertical, at[row_axis]);
    const std::int64_t plane = source.plane(at);
    const std::int64_t first = destination.offset(at);
    KOPIX_NO_UNROLL
    for (int done = 0; done < count; done += InFlight) {
      Coverage lines[InFlight];
      KOPIX_UNROLL
      for (int i = 0; i < InFlight; ++i) {
        lines[i] = Coverage(vertical, row, skipped, source.row);
        if (done + i + 1 >= count) continue;
        const bool carries = skipped + step_rest >= vertical.to;
        skipped += step_rest - (carries ? static_cast<int>(vertical.to) : 0);
        row += step + (carries ? 1 : 0);
      }
      Block<double, Group, InFlight> results;
      Source::with_pointer(source.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
        results = means(data + plane, lines, columns);
      });
      store_strip<AnyTypeAs<double>>(destination, first + done * destination.row, count - done, results);
    }
  }

  KOPIX_INLINE static Division start_of(const Stretch& stretch, std::int64_t index) {
    const auto parts = static_cast<std::uint64_t>(index * stretch.from);
    const auto each = static_cast<std::uint32_t>(stretch.to);
    return {static_cast<int>(parts / each), static_cast<int>(parts % each)};
  }

  template <class T>
  KOPIX_INLINE Block<double, Group, InFlight> means(const T* plane, Coverage (&lines)[InFlight],
                                                    const Coverage& columns) const {
    Block<double, Group, InFlight> sums{};
    KOPIX_NO_UNROLL
    for (bool more = true; more;) {
      const auto along = line_sums(plane, lines, columns);
      more = false;
      KOPIX_UNROLL
      for (int i = 0; i < InFlight; ++i) {
        KOPIX_UNROLL
        for (int j = 0; j < Group; ++j) {
          // 0 times an infinity is not 0.
          if (std::is_integral_v<T> || lines[i].parts() > 0)
            sums[i][j] += lines[i].parts() * static_cast<double>(along[i][j]);
        }
        lines[i].advance(vertical, source.row);
        more = more || lines[i].parts() > 0;
      }
    }
    KOPIX_UNROLL
    for (int k = 0; k < Group * InFlight; ++k) {
      double& sum = sums[k / Group][k % Group];
      sum = std::is_integral_v<LineSum> ? quotient<true>(sum, area, reciprocal) : sum / area;
    }
    return sums;
  }

  template <class T>
  KOPIX_INLINE Block<LineSum, Group, InFlight> line_sums(const T* plane, const Coverage (&lines)[InFlight],
                                                         Coverage columns) const {
    Block<LineSum, Group, InFlight> sums{};
    KOPIX_NO_UNROLL
    for (; columns.parts() > 0; columns.advance(horizontal, source.col)) {
      const T* const column = plane + columns.offset();
      KOPIX_UNROLL
      for (int k = 0; k < Group * InFlight; ++k) {
        sums[k / Group][k % Group] +=
            columns.parts() * static_cast<LineSum>(column[lines[k / Group].offset() + k % Group]);
      }
    }
    return sums;
  }

  int step;
  int step_rest;
  double area;
  double reciprocal;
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

template <class Exec>
void resize_area(const Exec& exec, Region destination, Stretching job, bool triples) {
  for (Stretch* stretch : {&job.vertical, &job.horizontal}) {
    const std::int64_t common = std::gcd(stretch->from, stretch->to);
    *stretch = {stretch->from / common, stretch->to / common};
  }
  constexpr int in_flight = is_gpu<Exec> ? 4 : 2;
  const bool fits_int = size_of(job.source.operand.type) < 4 && job.horizontal.from <= 1 << 15;
  if (!fits_int)
    return for_each_strip(exec, resize_name, destination, AreaResize<AnyTypeAs<double>, 1, in_flight>(job));
  using Small = decltype(access_to<int>(SmallTypes{}));
  if (!triples) return for_each_strip(exec, resize_name, destination, AreaResize<Small, 1, in_flight>(job));
  destination.extents[channel_axis] /= 3;
  for_each_strip(exec, resize_name, destination, AreaResize<Small, 3, in_flight>(job));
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

  const bool turned = gains_by_turning(destination);
  const Region from = transposed_if(turned, matched);
  const Region to = transposed_if(turned, destination);
  const Stretching job{DeviceImage(from),
                       DeviceImage(to),
                       {from.extents[row_axis], to.extents[row_axis]},
                       {from.extents[col_axis], to.extents[col_axis]}};
  // The channels of a colour pixel share their places and weights.
  const bool triples =
      to.extents[channel_axis] % 3 == 0 && job.source.channel == 1 && job.destination.channel == 1;
  if (options.method == Resampling::area) return resize_area(exec, to, job, triples);
  const bool nearest = options.method == Resampling::nearest;
  if (working_type(from.type, to.type) == ElementType::f64)
    return resize_linear<double, 1>(exec, to, job, nearest);
  triples ? resize_linear<float, 3>(exec, to, job, nearest) : resize_linear<float, 1>(exec, to, job, nearest);
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_resize(const Exec&, const Region&, const Region&, const ResizeOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
