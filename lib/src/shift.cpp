#include <kopix/resample.hpp>

#include <cmath>

#include <kopix/engine/interpolate.hpp>
#include <kopix/planner/checks.hpp>
#include <kopix/reduce_options.hpp>

#include "dispatch.hpp"

namespace kopix::detail {

template <class Working>
class ShiftCursor {
 public:
  KOPIX_INLINE ShiftCursor(const BorderMap& map, std::int64_t index, double shift) : m_map(map) {
    const bool valid = Kokkos::fabs(shift) <= max_shift;
    const double whole = valid ? Kokkos::floor(-shift) : 0;
    m_weight = static_cast<Working>(valid ? -shift - whole : not_a_number);
    m_index = index + static_cast<std::int64_t>(whole);
    // Rounding may have made it 1.
    if (m_weight == 1) {
      m_weight = 0;
      ++m_index;
    }
    m_place = m_map(m_index);
  }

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

template <class Working>
struct ShiftMapping {
  static constexpr bool has_border = true;

  BorderMap row_map;
  BorderMap col_map;
  Shift common;
  /// Null if `common` serves all frames.
  const Shift* of_each_frame;
  bool turned;

  [[nodiscard]] KOPIX_INLINE double along(const Indices& at, bool rows) const {
    const Shift shift = of_each_frame == nullptr ? common : of_each_frame[at[frame_axis]];
    return rows != turned ? shift.row : shift.col;
  }
  [[nodiscard]] KOPIX_INLINE ShiftCursor<Working> rows_from(const Indices& at) const {
    return {row_map, at[row_axis], along(at, true)};
  }
  [[nodiscard]] KOPIX_INLINE ShiftCursor<Working> cols_from(const Indices& at) const {
    return {col_map, at[col_axis], along(at, false)};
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

  const bool turned = is_column_major(destination);
  const Region from = transposed_if(turned, matched);
  const Region to = transposed_if(turned, destination);
  with_working_type(working_type(from.type, to.type), [&](auto zero) {
    using Working = decltype(zero);
    const ShiftMapping<Working> mapping{BorderMap(options.border, from.extents[row_axis]),
                                        BorderMap(options.border, from.extents[col_axis]), common,
                                        of_each_frame ? of_each_frame->data() : nullptr, turned};
    for_each_strip(exec, operation, to,
                   Interpolation<Working, 1, is_gpu<Exec> ? 4 : 1, ShiftMapping<Working>>{
                       Located(from), Located(to), mapping, static_cast<Working>(options.border_value)});
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                    \
  template void run_shift(const Exec&, const Region&, const Region&, const Shift&, \
                          std::optional<std::span<const Shift>>, const ShiftOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
