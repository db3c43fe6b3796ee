#include <kopix/median.hpp>

#include <cmath>
#include <utility>

#include <kopix/detail/kernel/border.hpp>
#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/selection.hpp"
#include "engine/window/strips.hpp"

namespace kopix::detail {

/// Any size, and any mixture of types.
struct AnyMedian {
  static constexpr int rows = 1;
  static constexpr int blocks = 4;

  DeviceImage source;
  DeviceImage destination;
  BorderMap row_map;
  BorderMap col_map;
  Shape source_shape;
  Origin origin;
  int size;
  double border_value;
  /// Negative for a plain median.
  double threshold;

  [[nodiscard]] KOPIX_INLINE bool keeps(double centre, double median) const {
    return Kokkos::fabs(centre - median) <= threshold;
  }

  KOPIX_INLINE void operator()(const Indices& at, int /*rows*/) const {
    const std::int64_t plane = source.plane(at);
    const std::int64_t row = at[row_axis] + origin.row;
    const std::int64_t col = at[col_axis] + origin.col;
    const int radius = size / 2;
    const bool inside = col >= radius && col + radius < source_shape.cols;
    const double median = median_of_visited([&](const auto& add) KOPIX_INLINE_LAMBDA {
      KOPIX_NO_UNROLL
      for (int down = -radius; down <= radius; ++down) {
        const std::int64_t from_row = row_map(row + down);
        if (inside && from_row != BorderMap::outside) {
          visit_run(plane + from_row * source.row + (col - radius) * source.col, add);
          continue;
        }
        KOPIX_NO_UNROLL
        for (int along = -radius; along <= radius; ++along) {
          const std::int64_t from_col = col_map(col + along);
          const bool outside = from_row == BorderMap::outside || from_col == BorderMap::outside;
          add(outside ? border_value
                      : load_one(source, plane + from_row * source.row + from_col * source.col));
        }
      }
    });
    const double centre = load_one(source, plane + row * source.row + col * source.col);
    store_one(destination, destination.offset(at), keeps(centre, median) ? centre : median);
  }

  template <class Add>
  KOPIX_INLINE void visit_run(std::int64_t first, const Add& add) const {
    AnyTypeAs<double>::with_pointer(source.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL_TWICE
      for (int along = 0; along < size; ++along) add(static_cast<double>(data[first + along * source.col]));
    });
  }
};

/// Selection networks, for one type on both sides. Each row of the window is sorted once for Size results.
/// Elements of 1 and 2 bytes go through them in pairs, one from each half of the strip.
template <class T, int Size, int Rows>
struct NetworkMedian {
  static constexpr int rows = Rows;
  static constexpr int blocks = Size == 3 && sizeof(T) != 4 ? 3 : 2;
  static constexpr int radius = Size / 2;
  static constexpr bool paired = sizeof(T) < 4;
  static constexpr int sorted_rows = paired ? Rows / 2 : Rows;
  using Sorted = std::conditional_t<paired, HalfWords<std::is_signed_v<T>>, T>;
  using Window = std::conditional_t<paired, int, T>[Rows + Size - 1][Size];

  AnyMedian job;
  T constant;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    Window window;
    load(at, window);
    if constexpr (std::is_floating_point_v<T>) {
      if (holds_nan(window)) {
        KOPIX_NO_UNROLL
        for (int i = 0; i < count; ++i)
          job({at[frame_axis], at[row_axis] + i, at[col_axis], at[channel_axis]}, 1);
        return;
      }
    }
    Sorted lines[sorted_rows + Size - 1][Size];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < sorted_rows + Size - 1; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Size; ++j) {
        if constexpr (paired) {
          lines[i][j] = Sorted(window[i][j], window[i + sorted_rows][j]);
        } else {
          lines[i][j] = window[i][j];
        }
      }
      Network<Size>::sort(lines[i]);
    }
    Block<T, 1, Rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < sorted_rows; ++i) {
      const Sorted median = median_of_sorted_rows<Size>(lines + i);
      if constexpr (paired) {
        results[i][0] = static_cast<T>(median.bits);
        results[i + sorted_rows][0] = static_cast<T>(median.bits >> 16U);
      } else {
        results[i][0] = median;
      }
    }
    if (job.threshold >= 0) {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Rows; ++i) {
        const auto centre = static_cast<T>(window[i + radius][radius]);
        if (job.keeps(centre, results[i][0])) results[i][0] = centre;
      }
    }
    store_strip<Exactly<T>>(job.destination, job.destination.offset(at), count, results);
  }

  KOPIX_INLINE void load(const Indices& at, Window& window) const {
    const DeviceImage& source = job.source;
    const T* const plane = static_cast<const T*>(source.operand.data) + source.plane(at);
    const std::int64_t top = at[row_axis] + job.origin.row - radius;
    const std::int64_t left = at[col_axis] + job.origin.col - radius;
    bool inside = top >= 0 && top + Rows + Size - 1 <= job.source_shape.rows;
    std::int64_t cols[Size];
    KOPIX_UNROLL
    for (int j = 0; j < Size; ++j) cols[j] = left + j;
    if (left < 0 || left + Size > job.source_shape.cols) {
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 0; j < Size; ++j) {
        cols[j] = job.col_map(cols[j]);
        inside = inside && cols[j] != BorderMap::outside;
      }
    }
    if (inside) {
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 0; j < Size; ++j) {
        const T* const column = plane + top * source.row + cols[j] * source.col;
        KOPIX_UNROLL
        for (int i = 0; i < Rows + Size - 1; ++i) window[i][j] = column[i * source.row];
      }
      return;
    }
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Rows + Size - 1; ++i) {
      const std::int64_t row = job.row_map(top + i);
      KOPIX_UNROLL_ON_DEVICE
      for (int j = 0; j < Size; ++j) {
        const bool outside = row == BorderMap::outside || cols[j] == BorderMap::outside;
        window[i][j] = outside ? constant : plane[row * source.row + cols[j] * source.col];
      }
    }
  }

  KOPIX_INLINE static bool holds_nan(const Window& window) {
    bool found = false;
    KOPIX_UNROLL
    for (int i = 0; i < Rows + Size - 1; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Size; ++j) found |= Kokkos::isnan(window[i][j]);
    }
    return found;
  }
};

namespace {

/// Returns false where the networks do not apply.
template <class T, class Exec>
bool run_network(const Exec& exec, std::string_view operation, const Region& destination,
                 const AnyMedian& job) {
  const T constant = narrow<T>(job.border_value);
  if (std::is_integral_v<T> && constant != job.border_value) return false;
  const auto run = [&](const auto& body) {
    for_each_strip(exec, operation, destination, body);
    return true;
  };
  // Taller strips share more rows, as far as the registers go.
  constexpr bool tall = is_gpu<Exec> && (sizeof(T) < 8);
  if (job.size == 3) return run(NetworkMedian<T, 3, (tall ? 16 : 4)>{job, constant});
  if (job.size == 5) return run(NetworkMedian<T, 5, (tall ? 8 : 2)>{job, constant});
  if constexpr (working_type(element_type_of<T>) == ElementType::f32) {
    if (job.size == 7) return run(NetworkMedian<T, 7, (tall && (sizeof(T) < 4) ? 4 : 2)>{job, constant});
  }
  return false;
}

}  // namespace

template <class Exec>
void run_median(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
                const MedianOptions& options, std::optional<double> threshold) {
  check_median_size(operation, options.size);
  if (threshold) check_threshold(*threshold);
  check_destination(operation, destination);
  const Region matched = match_window_source(operation, "source", source, destination, options.origin);
  Origin origin = options.origin.value_or(Origin{});
  if (destination.empty()) return;

  const bool turned = gains_by_turning(destination);
  if (turned) std::swap(origin.row, origin.col);
  const Region from = transposed_if(turned, matched);
  const Region to = transposed_if(turned, destination);
  const AnyMedian job{DeviceImage(from),
                      DeviceImage(to),
                      BorderMap(options.border, from.extents[row_axis]),
                      BorderMap(options.border, from.extents[col_axis]),
                      from.shape(),
                      origin,
                      static_cast<int>(options.size),
                      options.border == Border::constant ? options.border_value : 0,
                      threshold.value_or(-1)};
  const bool done = from.type == to.type && with_type(to.type, [&](auto zero) {
                      return run_network<decltype(zero)>(exec, operation, to, job);
                    });
  if (!done) for_each_strip(exec, operation, to, job);
}

#define KOPIX_INSTANTIATE(Exec)                                                         \
  template void run_median(const Exec&, std::string_view, const Region&, const Region&, \
                           const MedianOptions&, std::optional<double>);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
