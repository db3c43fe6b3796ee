#include <kopix/resample.hpp>

#include <utility>

#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/strips.hpp"

namespace kopix::detail {

struct Binning {
  DeviceImage source;
  DeviceImage destination;
  std::int64_t vertical;
  std::int64_t horizontal;
  double divisor;
  double reciprocal;
};

/// Sums the bins of a strip side by side, Step by Step pixels at a time, so that many loads are in flight.
template <class Source, int Step>
struct Bin : Binning {
  static constexpr int rows = 8;
  static constexpr int blocks = 3;
  using Sum = typename Source::Value;

  KOPIX_INLINE void operator()(const Indices& at, int count) const {
    const std::int64_t corner =
        source.offset({at[frame_axis], at[row_axis] * vertical, at[col_axis] * horizontal, at[channel_axis]});
    Sum sums[rows] = {};
    Source::with_pointer(source.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_NO_UNROLL
      for (std::int64_t down = 0; down < vertical; down += Step) {
        const auto* first = data + corner + down * source.row;
        KOPIX_NO_UNROLL
        for (std::int64_t along = 0; along < horizontal; along += Step, first += Step * source.col) {
          add_squares(first, count, sums);
        }
      }
    });
    Block<double, 1, rows> results;
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i)
      results[i][0] = quotient<std::is_integral_v<Sum>>(static_cast<double>(sums[i]), divisor, reciprocal);
    store_strip<AnyTypeAs<double>>(destination, destination.offset(at), count, results);
  }

  template <class T>
  KOPIX_INLINE void add_squares(const T* first, int count, Sum (&sums)[rows]) const {
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i) {
      KOPIX_UNROLL
      for (int k = 0; k < Step * Step; ++k) {
        const std::int64_t offset = k / Step * source.row + k % Step * source.col;
        sums[i] += first[offset];
      }
      first += i + 1 < count ? vertical * source.row : 0;
    }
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
  const bool turned = gains_by_turning(destination);
  if (turned) std::swap(vertical, horizontal);
  const Region to = transposed_if(turned, destination);
  const Binning job{DeviceImage(transposed_if(turned, matched)),
                    DeviceImage(to),
                    vertical,
                    horizontal,
                    divisor,
                    1 / divisor};
  const bool fits_int = size_of(source.type) < 4 && vertical * horizontal <= 1 << 15;
  if (!fits_int) return for_each_strip(exec, operation, to, Bin<AnyTypeAs<double>, 1>{job});
  using Small = decltype(access_to<int>(SmallTypes{}));
  if (vertical % 2 + horizontal % 2 > 0) return for_each_strip(exec, operation, to, Bin<Small, 1>{job});
  for_each_strip(exec, operation, to, Bin<Small, 2>{job});
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_bin(const Exec&, const Region&, const Region&, const BinOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)

}  // namespace kopix::detail
