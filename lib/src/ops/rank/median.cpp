#include <kopix/median.hpp>

#include <cmath>

#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/sampler.hpp"
#include "engine/window/selection.hpp"
#include "engine/window/window.hpp"

namespace kopix::detail {

/// The step that `despeckle` adds to a median. It is a run-time switch, so that both operations share their
/// kernels, which are slow to compile.
struct Despeckling {
  bool enabled;
  double threshold;

  /// Whether a pixel is close enough to the median of its window to keep its own value.
  [[nodiscard]] KOPIX_INLINE bool keeps(double centre, double median) const {
    return Kokkos::fabs(centre - median) <= threshold;
  }
};

/// The median for any size of window and any mixture of types. It makes several passes over the window.
template <class Tuning>
struct GeneralMedian {
  static constexpr SliverTuning tuning = Tuning::general_median;

  Sampler source;
  Origin origin;
  int size;
  double border_value;
  Despeckling despeckling;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    KOPIX_NO_UNROLL
    for (int i = 0; i < sliver.length; ++i) {
      const Indices centre{at[frame_axis], at[row_axis] + i + origin.row, at[col_axis] + origin.col,
                           at[channel_axis]};
      const double median = median_of_visited(
          [&](const auto& add) KOPIX_INLINE_LAMBDA { source.visit_window(centre, size, border_value, add); });
      const double own = source.load(centre);
      sliver.store_one(i, despeckling.enabled && despeckling.keeps(own, median) ? own : median);
    }
  }
};

/// The median by selection networks, where source and destination both hold T. Each row is sorted once, and
/// serves the Size windows that contain it. Elements of 1 or 2 bytes are packed two to a register, one from
/// the upper half of the sliver and one from the lower, so that each comparison serves two results.
template <class Tuning, class T, int Size>
struct NetworkMedian {
  static constexpr SliverTuning tuning = Tuning::network_median(Size, sizeof(T));
  static constexpr int rows = tuning.length;
  static constexpr int radius = Size / 2;
  static constexpr bool paired = sizeof(T) < 4;
  static constexpr int sorted_rows = paired ? rows / 2 : rows;
  using Sorted = std::conditional_t<paired, HalfWords<std::is_signed_v<T>>, T>;
  using Window = std::conditional_t<paired, int, T>[rows + Size - 1][Size];

  GeneralMedian<Tuning> general;
  T constant;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    const Indices& at = sliver.at;
    Window window;
    general.source.template load_window<rows, Size>({at[frame_axis], at[row_axis] + general.origin.row,
                                                     at[col_axis] + general.origin.col, at[channel_axis]},
                                                    constant, window);
    if constexpr (std::is_floating_point_v<T>) {
      // A median skips NaN, which a network of fixed size cannot do.
      if (holds_nan(window)) return general(sliver);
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
    Block<T, 1, rows> results;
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
    if (general.despeckling.enabled) {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < rows; ++i) {
        const auto centre = static_cast<T>(window[i + radius][radius]);
        if (general.despeckling.keeps(centre, results[i][0])) results[i][0] = centre;
      }
    }
    sliver.store<Exactly<T>>(results);
  }

  KOPIX_INLINE static bool holds_nan(const Window& window) {
    bool found = false;
    KOPIX_UNROLL
    for (int i = 0; i < rows + Size - 1; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Size; ++j) found |= Kokkos::isnan(window[i][j]);
    }
    return found;
  }
};

namespace {

/// Runs a selection network if there is one for this size, type and border value, and says whether it did.
template <class T, class Exec, class Tuning>
bool try_network(const Exec& exec, std::string_view operation, const Region& destination,
                 const GeneralMedian<Tuning>& general) {
  const T constant = narrow<T>(general.border_value);
  if (std::is_integral_v<T> && constant != general.border_value) return false;
  const auto run = [&](const auto& functor) {
    run_window(exec, operation, destination, functor);
    return true;
  };
  if (general.size == 3) return run(NetworkMedian<Tuning, T, 3>{general, constant});
  if (general.size == 5) return run(NetworkMedian<Tuning, T, 5>{general, constant});
  if constexpr (working_type(element_type_of<T>) == ElementType::f32) {
    if (general.size == 7) return run(NetworkMedian<Tuning, T, 7>{general, constant});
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
  if (destination.empty()) return;

  const WindowImages images(matched, destination);
  const GeneralMedian<WindowTuning<Exec>> general{
      Sampler(images.source, options.border),
      images.oriented(options.origin.value_or(Origin{})),
      static_cast<int>(options.size),
      options.border == Border::constant ? options.border_value : 0,
      {.enabled = threshold.has_value(), .threshold = threshold.value_or(0)}};
  const bool done = matched.type == destination.type && with_type(destination.type, [&](auto zero) {
                      return try_network<decltype(zero)>(exec, operation, images.destination, general);
                    });
  if (!done) run_window(exec, operation, images.destination, general);
}

#define KOPIX_INSTANTIATE(Exec)                                                         \
  template void run_median(const Exec&, std::string_view, const Region&, const Region&, \
                           const MedianOptions&, std::optional<double>);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
