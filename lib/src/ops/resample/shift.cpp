#include <kopix/resample.hpp>

#include <cmath>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/special_values.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/interpolate.hpp"

namespace kopix::detail {

/// Gives the positions in the source of one destination pixel after another along an axis. A shift that is
/// NaN or too large gives weights of NaN, and so results of NaN.
template <class Working>
class ShiftCursor {
 public:
  KOPIX_INLINE ShiftCursor(const BorderMap& map, std::int64_t index, double shift) : m_map(map) {
    const bool valid = Kokkos::fabs(shift) <= max_shift;
    const double whole = valid ? Kokkos::floor(-shift) : 0;
    m_weight = static_cast<Working>(valid ? -shift - whole : not_a_number);
    m_index = index + static_cast<std::int64_t>(whole);
    // A fraction just under 1 may have been rounded up to 1, which is the next pixel exactly.
    if (m_weight == 1) {
      m_weight = 0;
      ++m_index;
    }
    m_place = m_map(m_index);
  }

  /// The first pixel of the next position, before the border is applied.
  [[nodiscard]] KOPIX_INLINE std::int64_t index() const { return m_index; }

  KOPIX_INLINE Between<Working> next() {
    const std::int64_t first = m_place;
    m_place = m_map(++m_index);
    return {first, m_weight == 0 ? first : m_place, m_weight};
  }

 private:
  const BorderMap& m_map;
  Working m_weight;
  std::int64_t m_index;
  std::int64_t m_place;
};

template <class Tuning, class Working>
struct Shifting {
  static constexpr SliverTuning tuning = Tuning::shift(sizeof(Working));
  static constexpr int rows = tuning.length;
  static constexpr int rows_at_once = tuning.rows_at_once;

  Sampler source;
  Working border_value;
  Shift common;
  /// Null if `common` serves all frames.
  const Shift* of_each_frame;
  /// The shifts of each frame lie in device memory, so the kernel has to swap their rows and columns itself.
  bool transposed;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    const Shift shift = of_each_frame == nullptr ? common : of_each_frame[at[frame_axis]];
    const Between<Working> col =
        ShiftCursor<Working>(source.col_map(), at[col_axis], transposed ? shift.row : shift.col).next();
    ShiftCursor<Working> cursor(source.row_map(), at[row_axis], transposed ? shift.col : shift.row);
    const std::int64_t top = cursor.index();
    if (top < 0 || top + rows >= source.rows() || col.first < 0 || col.second < 0)
      return interpolate_sliver<1, rows_at_once, true>(sliver, source, cursor, col, border_value);

    // Away from the edges, each source row is interpolated once, and serves the two results that need it.
    const Working weight = cursor.next().weight;
    Working lines[rows + 1];
    source.linear_in_rows(at, top, col, lines);
    Block<Working, 1, rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i)
      results[i][0] = weight == 0 ? lines[i] : blend<false>(lines[i], lines[i + 1], weight);
    sliver.store<AnyTypeAs<Working>>(results);
  }
};

template <class Exec>
void run_shift(const Exec& exec, const Region& source, const Region& destination, const Shift& common,
               std::optional<std::span<const Shift>> of_each_frame, const ShiftOptions& options) {
  constexpr std::string_view operation = "shift";
  for (const double pixels : {common.row, common.col}) {
    if (std::isnan(pixels) || std::abs(pixels) > max_shift) {
      fail(operation, "a shift is ", pixels, ", but the limit is ", static_cast<std::int64_t>(max_shift),
           " pixels either way");
    }
  }
  if (of_each_frame && std::ssize(*of_each_frame) != destination.extents[frame_axis]) {
    fail(operation, "there are ", of_each_frame->size(), " shifts, but destination has ",
         destination.extents[frame_axis], " frames");
  }
  check_destination(operation, destination);
  const Region matched = match_shape(operation, "source", source, destination);
  check_overlap(operation, "source", matched, destination, InPlace::refused);
  if (destination.empty()) return;

  const WindowImages images(matched, destination);
  with_working_type(working_type(matched.type, destination.type), [&](auto zero) {
    using Working = decltype(zero);
    run_window(exec, operation, images.destination,
               Shifting<WindowTuning<Exec>, Working>{
                   Sampler(images.source, options.border), static_cast<Working>(options.border_value), common,
                   of_each_frame ? of_each_frame->data() : nullptr, images.transposed});
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                    \
  template void run_shift(const Exec&, const Region&, const Region&, const Shift&, \
                          std::optional<std::span<const Shift>>, const ShiftOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
