#include <kopix/resample.hpp>

#include <utility>

#include <kopix/engine/strips.hpp>
#include <kopix/planner/checks.hpp>

#include "dispatch.hpp"

namespace kopix::detail {

template <int Rows>
struct Bin {
  static constexpr int rows = Rows;
  static constexpr int blocks = 4;

  Located source;
  Located destination;
  std::int64_t vertical;
  std::int64_t horizontal;
  double divisor;
  double reciprocal;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    Block<double, 1, Rows> results;
    const std::int64_t corner =
        source.offset({at[frame_axis], at[row_axis] * vertical, at[col_axis] * horizontal, at[channel_axis]});
    AnyTypeAs<double>::with_pointer(source.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      sum_bins(data + corner, count, results);
    });
    KOPIX_UNROLL
    for (int i = 0; i < Rows; ++i) results[i][0] = quotient<false>(results[i][0], divisor, reciprocal);
    store_strip<AnyTypeAs<double>>(destination, destination.offset(at), count, results);
  }

  /// The bins of a strip are summed side by side, so that each has a load in flight.
  template <class T>
  KOPIX_INLINE void sum_bins(const T* corner, int count, Block<double, 1, Rows>& results) const {
    std::conditional_t<std::is_integral_v<T>, std::int64_t, double> sums[Rows] = {};
    std::int64_t starts[Rows];
    KOPIX_UNROLL
    for (int i = 0; i < Rows; ++i) starts[i] = i < count ? i * vertical * source.row : 0;
    KOPIX_NO_UNROLL
    for (std::int64_t down = 0; down < vertical; ++down) {
      KOPIX_NO_UNROLL
      for (std::int64_t along = 0; along < horizontal; ++along) {
        const T* const first = corner + down * source.row + along * source.col;
        KOPIX_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i] += first[starts[i]];
      }
    }
    KOPIX_UNROLL
    for (int i = 0; i < Rows; ++i) results[i][0] = static_cast<double>(sums[i]);
  }
};

template <class Exec>
void run_bin(const Exec& exec, const Region& source, const Region& destination, const BinOptions& options) {
  constexpr std::string_view operation = "bin";
  check_destination(operation, destination);
  const Region matched = match_frames_and_channels(operation, "source", source, destination);
  const Shape binned = binned_shape(matched.shape(), options);
  if (destination.shape() != binned) {
    fail(operation, "source is ", source.shape(), ", so destination must be ", binned, ", but it is ",
         destination.shape(), " (frames x rows x columns x channels)");
  }
  check_overlap(operation, "source", matched, destination, InPlace::refused);
  if (destination.empty()) return;

  std::int64_t vertical = options.vertical.value_or(options.factor);
  std::int64_t horizontal = options.horizontal.value_or(options.factor);
  const double divisor = options.sum ? 1 : static_cast<double>(vertical * horizontal);
  const bool turned = is_column_major(destination);
  if (turned) std::swap(vertical, horizontal);
  const Region to = transposed_if(turned, destination);
  for_each_strip(exec, operation, to,
                 Bin<is_gpu<Exec> ? 8 : 4>{Located(transposed_if(turned, matched)), Located(to), vertical,
                                           horizontal, divisor, 1 / divisor});
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_bin(const Exec&, const Region&, const Region&, const BinOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
