#include <kopix/median.hpp>

#include <cmath>
#include <utility>

#include <kopix/convert.hpp>
#include <kopix/engine/border.hpp>
#include <kopix/engine/selection.hpp>
#include <kopix/engine/strips.hpp>
#include <kopix/planner/checks.hpp>
#include <kopix/planner/overlap.hpp>

#include "dispatch.hpp"

namespace kopix::detail {

/// A Line of the values that `visit(add)` passes to `add`, which one thread takes alone.
template <class Visit>
struct OwnLine {
  Visit visit;

  template <class State, class Add, class Merge>
  KOPIX_INLINE State fold(State state, const Add& add, const Merge& /*merge*/) const {
    visit([&](double value) KOPIX_INLINE_LAMBDA { add(state, value); });
    return state;
  }
  [[nodiscard]] KOPIX_INLINE bool any(bool condition) const { return condition; }
};

template <class Visit>
KOPIX_INLINE double median_of_visited(const Visit& visit) {
  const OwnLine<const Visit&> line{visit};
  return median_of(line, census_of(line, Interval{}));
}

/// Any size, and any mixture of types.
struct AnyMedian {
  static constexpr int rows = 1;

  Located source;
  Located destination;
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
template <class T, int Size, int Rows>
struct NetworkMedian {
  static constexpr int rows = Rows;
  static constexpr int radius = Size / 2;
  using Value = std::conditional_t<sizeof(T) < 4, int, T>;
  using Window = Value[Rows + Size - 1][Size];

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
    Value centres[Rows];
    KOPIX_UNROLL
    for (int i = 0; i < Rows; ++i) centres[i] = window[i + radius][radius];
    KOPIX_UNROLL
    for (int i = 0; i < Rows + Size - 1; ++i) Network<Size>::sort(window[i]);
    Block<T, 1, Rows> results;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Rows; ++i) results[i][0] = static_cast<T>(median_from(window, i));
    if (job.threshold >= 0) {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Rows; ++i) {
        if (job.keeps(centres[i], results[i][0])) results[i][0] = static_cast<T>(centres[i]);
      }
    }
    store_strip<Exactly<T>>(job.destination, job.destination.offset(at), count, results);
  }

  KOPIX_INLINE void load(const Indices& at, Window& window) const {
    const Located& source = job.source;
    const T* const plane = static_cast<const T*>(source.operand.data) + source.plane(at);
    const std::int64_t top = at[row_axis] + job.origin.row - radius;
    std::int64_t cols[Size];
    bool inside = top >= 0 && top + Rows + Size - 1 <= job.source_shape.rows;
    KOPIX_UNROLL_ON_DEVICE
    for (int j = 0; j < Size; ++j) {
      cols[j] = job.col_map(at[col_axis] + job.origin.col - radius + j);
      inside = inside && cols[j] != BorderMap::outside;
    }
    if (inside) {
      KOPIX_UNROLL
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

  /// With its rows and columns sorted, a window has its median in a band along the rising diagonal: each
  /// other value is above or below more than half of the rest.
  KOPIX_INLINE static Value median_from(const Window& window, int top) {
    constexpr int half = (Size * Size + 1) / 2;
    constexpr int in_band = Size == 3 ? 3 : 13;
    Value band[in_band];
    int found = 0;
    KOPIX_UNROLL
    for (int j = 0; j < Size; ++j) {
      Value column[Size];
      KOPIX_UNROLL
      for (int i = 0; i < Size; ++i) column[i] = window[top + i][j];
      Network<Size>::sort(column);
      KOPIX_UNROLL
      for (int i = 0; i < Size; ++i) {
        if ((i + 1) * (j + 1) <= half && (Size - i) * (Size - j) <= half) band[found++] = column[i];
      }
    }
    Network<in_band>::sort(band);
    return band[in_band / 2];
  }
};

/// Its strips run through frames, so that one look at a shared mask settles several.
struct Repair {
  static constexpr int frames = 8;

  Located source;
  Located mask;
  Located destination;
  Shape shape;
  RepairOptions options;

  KOPIX_INLINE void operator()(const Indices& group) const {
    const Indices first{group[frame_axis] * frames, group[row_axis], group[col_axis], group[channel_axis]};
    if (mask.frame == 0 && !is_bad(mask.offset(first))) return;
    KOPIX_NO_UNROLL
    for (std::int64_t frame = first[frame_axis]; frame < smaller(first[frame_axis] + frames, shape.frames);
         ++frame) {
      const Indices at{frame, first[row_axis], first[col_axis], first[channel_axis]};
      if (is_bad(mask.offset(at))) store_one(destination, destination.offset(at), repaired(at));
    }
  }

  [[nodiscard]] KOPIX_INLINE bool is_bad(std::int64_t offset) const {
    return static_cast<const std::uint8_t*>(mask.operand.data)[offset] != 0;
  }

  /// The squares inside have no good pixel, so each radius needs only its ring.
  [[nodiscard]] KOPIX_INLINE double repaired(const Indices& at) const {
    KOPIX_NO_UNROLL
    for (std::int64_t radius = 1; radius <= options.radius; ++radius) {
      const double median = median_of_visited([&](const auto& add) KOPIX_INLINE_LAMBDA {
        KOPIX_NO_UNROLL
        for (std::int64_t down = -radius; down <= radius; ++down) {
          const std::int64_t step = down == -radius || down == radius ? 1 : 2 * radius;
          KOPIX_NO_UNROLL
          for (std::int64_t along = -radius; along <= radius; along += step) {
            const Indices next{at[frame_axis], at[row_axis] + down, at[col_axis] + along, at[channel_axis]};
            const bool inside = next[row_axis] >= 0 && next[row_axis] < shape.rows && next[col_axis] >= 0 &&
                                next[col_axis] < shape.cols;
            if (inside && !is_bad(mask.offset(next))) add(load_one(source, source.offset(next)));
          }
        }
      });
      if (!Kokkos::isnan(median)) return median;
    }
    return options.fill;
  }
};

namespace {

/// Returns false where the networks do not apply.
template <class T, class Exec>
bool run_network(const Exec& exec, std::string_view operation, const Region& destination,
                 const AnyMedian& job) {
  const T constant = narrow<T>(job.border_value);
  if (std::is_integral_v<T> && constant != job.border_value) return false;
  constexpr bool tall = is_gpu<Exec> && sizeof(T) < 8;
  if (job.size == 3) {
    for_each_strip(exec, operation, destination, NetworkMedian<T, 3, tall ? 16 : 8>{job, constant});
  } else if (job.size == 5) {
    for_each_strip(exec, operation, destination, NetworkMedian<T, 5, tall ? 6 : 2>{job, constant});
  }
  return job.size == 3 || job.size == 5;
}

}  // namespace

template <class Exec>
void run_median(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
                const MedianOptions& options, std::optional<double> threshold) {
  check_median_size(operation, options.size);
  if (threshold) check_threshold(*threshold);
  check_destination(operation, destination);
  const Region matched =
      (options.origin ? match_frames_and_channels : match_shape)(operation, "source", source, destination);
  Origin origin = options.origin.value_or(Origin{});
  check_origin(operation, origin, matched.shape(), destination.shape());
  check_overlap(operation, "source", matched, destination, InPlace::refused);
  if (destination.empty()) return;

  const bool turned = is_column_major(destination);
  if (turned) std::swap(origin.row, origin.col);
  const Region from = transposed_if(turned, matched);
  const Region to = transposed_if(turned, destination);
  const AnyMedian job{Located(from),
                      Located(to),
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

template <class Exec>
void run_repair(const Exec& exec, const Region& source, const Region& mask, const Region& destination,
                const RepairOptions& options) {
  constexpr std::string_view operation = "repair";
  if (options.radius < 1 || options.radius > max_median_size / 2) {
    fail(operation, "radius is ", options.radius, ", but must be 1 to ", max_median_size / 2);
  }
  const Region matched = match_shape(operation, "source", source, destination);
  const Region flags = match_mask(operation, mask, destination);
  check_overlap(operation, "the mask", flags, destination, InPlace::refused);
  if (coincide(matched, destination) && matched.type != destination.type) {
    fail(operation, "in place, source and destination must hold one type, not ", matched.type, " and ",
         destination.type);
  }
  // Only bad pixels are written after this, and only good ones are read.
  if (!coincide(matched, destination)) run_convert(exec, operation, matched, destination, {});
  check_destination(operation, destination);
  Region groups = destination;
  groups.extents[frame_axis] = divide_up(destination.extents[frame_axis], Repair::frames);
  for_each_position(
      exec, operation, groups, {},
      Repair{Located(matched), Located(flags), Located(destination), destination.shape(), options});
}

#define KOPIX_INSTANTIATE(Exec)                                                         \
  template void run_median(const Exec&, std::string_view, const Region&, const Region&, \
                           const MedianOptions&, std::optional<double>);                \
  template void run_repair(const Exec&, const Region&, const Region&, const Region&, const RepairOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
