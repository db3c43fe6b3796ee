#include <kopix/resample.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/boxes.hpp"
#include "engine/window/interpolate.hpp"

// Positions in the source are kept as exact fractions, so no rounding error builds up along a row or column.

namespace kopix::detail {

/// Gives the positions in the source of the destination's pixels along one axis. Pixel i has its centre at
/// ((2 i + 1) from - to) / (2 to), which a Cursor holds as a whole number and a remainder.
template <class Working>
class LinearStretch {
 public:
  class Cursor {
   public:
    KOPIX_INLINE Cursor(const LinearStretch& axis, std::int64_t index) : m_axis(axis) {
      // The position may be negative, so add one pixel before the unsigned division and subtract it after.
      const auto parts = static_cast<std::uint64_t>(index * axis.m_step_parts + axis.m_start);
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

  /// `extent` is that of the source.
  LinearStretch(const Stretch& stretch, std::int64_t extent, bool nearest)
      : m_start(2 * stretch.start + stretch.from + stretch.to),
        m_step_parts(static_cast<int>(2 * stretch.from)),
        m_nearest(nearest),
        m_last(static_cast<int>(extent - 1)),
        m_parts(static_cast<int>(2 * stretch.to)),
        m_step(static_cast<int>(stretch.from / stretch.to)),
        m_step_rest(static_cast<int>(2 * (stretch.from % stretch.to))),
        m_divisor(static_cast<Working>(m_parts)),
        m_reciprocal(1 / m_divisor) {}

 private:
  std::int64_t m_start;
  int m_step_parts;
  bool m_nearest;
  int m_last;
  int m_parts;
  int m_step;
  int m_step_rest;
  Working m_divisor;
  Working m_reciprocal;
};

/// Resizes by the linear or the nearest method, for Group adjacent channels. The nearest pixel is an
/// interpolation whose weights are 0.
template <class Tuning, class Working, int Group>
struct LinearResize {
  static constexpr SliverTuning tuning = Tuning::linear_resize(sizeof(Working));
  static constexpr int rows_at_once = tuning.rows_at_once;
  static constexpr int group = Group;
  using Cursor = typename LinearStretch<Working>::Cursor;

  Sampler source;
  LinearStretch<Working> vertical;
  LinearStretch<Working> horizontal;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Between<Working> col = Cursor(horizontal, sliver.at[col_axis]).next();
    // The cursors stay inside the source, so there is no border.
    interpolate_sliver<Group, rows_at_once, false>(sliver, source, Cursor(vertical, sliver.at[row_axis]), col,
                                                   Working{0});
  }
};

/// Resizes by the mean of the area that each destination pixel covers, for Group adjacent channels.
template <class Tuning, class Source, int Group>
struct AreaResize {
  static constexpr SliverTuning tuning = Tuning::area_resize;
  static constexpr int rows_at_once = tuning.rows_at_once;
  static constexpr int group = Group;

  AreaSampler source;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const SliverWriter writer = sliver.writer();
    source.visit_means<Source, Group, rows_at_once>(
        sliver.at, sliver.length,
        [&](const Block<double, Group, rows_at_once>& means, int first)
            KOPIX_INLINE_LAMBDA { writer.store<AnyTypeAs<double>>(means, first); });
  }
};

namespace {

constexpr std::string_view resize_name = "resize";

struct Stretches {
  Stretch row;
  Stretch col;
};

/// Throws unless the images lie within the whole ones, and the source has every row that is read.
Stretch stretch_of_bands(const ResizeBands& bands, std::int64_t source_rows, std::int64_t rows,
                         Resampling method) {
  for (const auto& [band, count] :
       {std::pair(bands.source, source_rows), std::pair(bands.destination, rows)}) {
    if (band.whole_rows < count || band.whole_rows > max_resize_extent || band.first_row < 0 ||
        band.first_row > band.whole_rows - count) {
      fail(resize_name, "a band has ", count, " rows from row ", band.first_row, " of ", band.whole_rows,
           ", but must lie within at most ", max_resize_extent);
    }
  }
  const std::int64_t from = bands.source.whole_rows;
  const std::int64_t to = bands.destination.whole_rows;
  // In halves of parts: how far the rows that a pixel reads may lie from its centre.
  const std::int64_t reach = method == Resampling::area ? from : (method == Resampling::linear ? to : 0);
  const std::int64_t top = (2 * bands.destination.first_row + 1) * from - reach;
  const std::int64_t bottom = top + 2 * (rows - 1) * from + std::max<std::int64_t>(2 * reach - 1, 0);
  const std::int64_t first = top / (2 * to);
  const std::int64_t last = std::min(bottom / (2 * to), from - 1);
  if (first < bands.source.first_row || last >= bands.source.first_row + source_rows)
    fail(resize_name, "the source's band must hold rows ", first, " to ", last);
  return {from, to, bands.destination.first_row * from - bands.source.first_row * to};
}

Stretch in_lowest_terms(const Stretch& stretch) {
  const std::int64_t common = std::gcd(stretch.from, stretch.to);
  return {stretch.from / common, stretch.to / common, stretch.start / common};
}

template <class Working, int Group, class Exec>
void resize_linear(const Exec& exec, const WindowImages& images, const Stretches& stretches, bool nearest) {
  run_window(exec, resize_name, images.destination,
             LinearResize<WindowTuning<Exec>, Working, Group>{
                 Sampler(images.source),
                 LinearStretch<Working>(stretches.row, images.source.extents[row_axis], nearest),
                 LinearStretch<Working>(stretches.col, images.source.extents[col_axis], nearest)});
}

template <class Exec>
void resize_area(const Exec& exec, const WindowImages& images, const Stretches& stretches, bool triples) {
  const Stretch horizontal = in_lowest_terms(stretches.col);
  const AreaSampler areas(images.source, in_lowest_terms(stretches.row), horizontal);
  const auto run = [&](const auto& functor) { run_window(exec, resize_name, images.destination, functor); };
  using Tuning = WindowTuning<Exec>;
  // The weights along a row add up to `from`. Up to 2^15, a weighted sum of 16-bit values fits an int.
  const bool fits_int = size_of(images.source.type) < 4 && horizontal.from <= 1 << 15;
  if (!fits_int) return run(AreaResize<Tuning, AnyTypeAs<double>, 1>{areas});
  using Small = decltype(access_to<int>(SmallTypes{}));
  if (triples) return run(AreaResize<Tuning, Small, 3>{areas});
  run(AreaResize<Tuning, Small, 1>{areas});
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

  const Shape from = matched.shape();
  const Shape to = destination.shape();
  const Stretch down = options.bands ? stretch_of_bands(*options.bands, from.rows, to.rows, options.method)
                                     : Stretch{from.rows, to.rows};
  const WindowImages images(matched, destination, down.to);
  const Stretches stretches = images.oriented(Stretches{down, {from.cols, to.cols}});
  // One thread takes three interleaved channels, because they share their positions and weights.
  const bool triples = destination.extents[channel_axis] % 3 == 0 && matched.strides[channel_axis] == 1 &&
                       destination.strides[channel_axis] == 1;
  if (options.method == Resampling::area) return resize_area(exec, images, stretches, triples);
  const bool nearest = options.method == Resampling::nearest;
  if (working_type(matched.type, destination.type) == ElementType::f64)
    return resize_linear<double, 1>(exec, images, stretches, nearest);
  triples ? resize_linear<float, 3>(exec, images, stretches, nearest)
          : resize_linear<float, 1>(exec, images, stretches, nearest);
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_resize(const Exec&, const Region&, const Region&, const ResizeOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
