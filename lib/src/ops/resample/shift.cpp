#include <kopix/resample.hpp>

#include <cmath>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/special_values.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/interpolate.hpp"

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

  /// Where the next place lies, before any border applies.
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

/// Away from the top and bottom, each row of the source is blended once, for the two results that need it.
template <class Working>
struct Shifting : Interpolation<Working, 1, 1, ShiftMapping<Working>> {
  using General = Interpolation<Working, 1, 1, ShiftMapping<Working>>;
  static constexpr int rows = General::rows;
  static constexpr int blocks = sizeof(Working) == 4 ? 3 : 2;

  std::int64_t source_rows;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    const DeviceImage& source = this->source;
    const Between<Working> col = this->mapping.cols_from(at).next();
    ShiftCursor<Working> cursor = this->mapping.rows_from(at);
    const std::int64_t top = cursor.index();
    if (top < 0 || top + rows >= source_rows || col.first < 0 || col.second < 0)
      return General::operator()(at, count);
    const Working weight = cursor.next().weight;
    Working lines[rows + 1];
    AnyTypeAs<Working>::with_pointer(source.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      const auto* const left = data + source.plane(at) + top * source.row + col.first * source.col;
      const auto* const right = left + (col.second - col.first) * source.col;
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i <= rows; ++i) {
        lines[i] = General::template blend<false>(widened<Working>(left[i * source.row]),
                                                  widened<Working>(right[i * source.row]), col.weight);
      }
    });
    Block<Working, 1, rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < rows; ++i)
      results[i][0] = weight == 0 ? lines[i] : General::template blend<false>(lines[i], lines[i + 1], weight);
    store_strip<AnyTypeAs<Working>>(this->destination, this->destination.offset(at), count, results);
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

  const bool turned = gains_by_turning(destination);
  const Region from = transposed_if(turned, matched);
  const Region to = transposed_if(turned, destination);
  with_working_type(working_type(from.type, to.type), [&](auto zero) {
    using Working = decltype(zero);
    const ShiftMapping<Working> mapping{BorderMap(options.border, from.extents[row_axis]),
                                        BorderMap(options.border, from.extents[col_axis]), common,
                                        of_each_frame ? of_each_frame->data() : nullptr, turned};
    for_each_strip(exec, operation, to,
                   Shifting<Working>{{DeviceImage(from), DeviceImage(to), mapping,
                                      static_cast<Working>(options.border_value)},
                                     from.extents[row_axis]});
  });
}

#define KOPIX_INSTANTIATE(Exec)                                                    \
  template void run_shift(const Exec&, const Region&, const Region&, const Shift&, \
                          std::optional<std::span<const Shift>>, const ShiftOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
