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

  [[nodiscard]] KOPIX_INLINE std::int64_t nearest(std::int64_t index) const {
    return (2 * index + 1) * from / (2 * to);
  }

  /// How much of a source's pixel lies in a destination's, in parts of which the latter has `from`.
  [[nodiscard]] KOPIX_INLINE std::int64_t shared(std::int64_t source, std::int64_t destination) const {
    return smaller((source + 1) * to, (destination + 1) * from) - larger(source * to, destination * from);
  }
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
      const Between<Working> place{
          static_cast<std::uint32_t>(larger(m_whole, 0)),
          static_cast<std::uint32_t>(smaller(m_whole + (m_rest > 0 ? 1 : 0), m_axis.m_last)),
          quotient<true>(static_cast<Working>(m_rest), m_axis.m_divisor, m_axis.m_reciprocal)};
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

  explicit LinearStretch(const Stretch& stretch)
      : m_last(static_cast<int>(stretch.from - 1)),
        m_parts(static_cast<int>(2 * stretch.to)),
        m_step(static_cast<int>(stretch.from / stretch.to)),
        m_step_rest(static_cast<int>(2 * (stretch.from % stretch.to))),
        m_divisor(static_cast<Working>(m_parts)),
        m_reciprocal(1 / m_divisor) {}

 private:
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

struct NearestResize : Stretching {
  static constexpr int rows = 8;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    const std::int64_t column = source.plane(at) + horizontal.nearest(at[col_axis]) * source.col;
    std::int64_t offsets[rows];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i)
      offsets[i] = column + vertical.nearest(at[row_axis] + (i < count ? i : 0)) * source.row;
    store_strip<AnyTypeAs<double>>(
        destination, destination.offset(at), count,
        AnyTypeAs<double>::gather<1, rows>(source.operand,
                                           [&](int i, int) KOPIX_INLINE_LAMBDA { return offsets[i]; }));
  }
};

struct AreaResize : Stretching {
  static constexpr int rows = 8;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    const std::int64_t col = at[col_axis];
    const std::int64_t left = col * horizontal.from / horizontal.to;
    const auto area = static_cast<double>(vertical.from * horizontal.from);
    std::int64_t down = at[row_axis] * vertical.from / vertical.to;
    KOPIX_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      const std::int64_t row = at[row_axis] + i;
      double sum = 0;
      KOPIX_NO_UNROLL
      for (; vertical.shared(down, row) > 0; ++down) {
        const std::int64_t line = source.plane(at) + down * source.row;
        double line_sum = 0;
        KOPIX_NO_UNROLL
        for (std::int64_t along = left; horizontal.shared(along, col) > 0; ++along) {
          line_sum += static_cast<double>(horizontal.shared(along, col)) *
                      load_one(source, line + along * source.col);
        }
        sum += static_cast<double>(vertical.shared(down, row)) * line_sum;
      }
      // The last row may reach into the next result.
      if (vertical.shared(down - 1, row + 1) > 0) --down;
      store_one(destination, destination.offset(at) + i * destination.row, sum / area);
    }
  }
};

namespace {

constexpr std::string_view resize_name = "resize";

template <class Working, int Group, class Exec>
void resize_linear(const Exec& exec, Region destination, const Stretching& job) {
  destination.extents[channel_axis] /= Group;
  const StretchMapping<Working> mapping{LinearStretch<Working>(job.vertical),
                                        LinearStretch<Working>(job.horizontal)};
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
  if (options.method == Resampling::nearest) return for_each_strip(exec, resize_name, to, NearestResize{job});
  if (options.method == Resampling::area) return for_each_strip(exec, resize_name, to, AreaResize{job});
  if (working_type(from.type, to.type) == ElementType::f64) return resize_linear<double, 1>(exec, to, job);
  // The channels of a colour pixel share their places and weights.
  const bool triples =
      to.extents[channel_axis] % 3 == 0 && job.source.channel == 1 && job.destination.channel == 1;
  triples ? resize_linear<float, 3>(exec, to, job) : resize_linear<float, 1>(exec, to, job);
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_resize(const Exec&, const Region&, const Region&, const ResizeOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
