#include <kopix/resample.hpp>

#include <kopix/detail/plan/checks.hpp>

#include "backend/dispatch.hpp"
#include "engine/window/boxes.hpp"
#include "engine/window/window.hpp"

namespace kopix::detail {

/// Sums each bin in `Source::Value`, and divides the sum by `divisor`. Step must divide both sides of a bin.
template <class Tuning, class Source, int Step>
struct Bin {
  static constexpr SliverTuning tuning = Tuning::bin;
  static constexpr int rows = tuning.length;
  using Sum = typename Source::Value;

  BoxSampler source;
  double divisor;
  double reciprocal;

  KOPIX_INLINE void operator()(const Sliver& sliver) const {
    Sum sums[rows] = {};
    source.visit_boxes<Source, rows, Step>(sliver.at, sliver.length,
                                           [&](int i, auto value) KOPIX_INLINE_LAMBDA { sums[i] += value; });
    Block<double, 1, rows> results;
    KOPIX_UNROLL
    for (int i = 0; i < rows; ++i)
      results[i][0] = quotient<std::is_integral_v<Sum>>(static_cast<double>(sums[i]), divisor, reciprocal);
    sliver.store<AnyTypeAs<double>>(results);
  }
};

template <class Exec>
void run_bin(const Exec& exec, const Region& source, const Region& destination, const BinOptions& options) {
  constexpr std::string_view operation = "bin";
  check_destination(operation, destination);
  Region covering = destination;
  if (options.depth != 1) covering.extents[frame_axis] = source.extents[frame_axis];
  const Region matched = match_frames_and_channels(operation, "source", source, covering);
  const Shape binned = binned_shape(matched.shape(), options);
  if (destination.shape() != binned) {
    fail(operation, "source is ", source.shape(), ", so destination must be ", binned, ", but it is ",
         destination.shape(), " (frames x rows x columns x channels)");
  }
  check_overlap(operation, "source", matched, destination, InPlace::refused);
  if (destination.empty()) return;

  const WindowImages images(matched, destination, options.whole_rows);
  const BoxSize size = images.oriented(
      BoxSize{options.vertical.value_or(options.factor), options.horizontal.value_or(options.factor)});
  const BoxSampler bins(images.source, size, options.depth);
  const std::int64_t pixels = options.depth * size.row * size.col;
  const double divisor = options.sum ? 1 : static_cast<double>(pixels);
  const auto run = [&](const auto& functor) { run_window(exec, operation, images.destination, functor); };
  using Tuning = WindowTuning<Exec>;
  // The sum of up to 2^15 values of 16 bits fits an int.
  const bool fits_int = size_of(source.type) < 4 && pixels <= 1 << 15;
  if (!fits_int) return run(Bin<Tuning, AnyTypeAs<double>, 1>{bins, divisor, 1 / divisor});
  using Small = decltype(access_to<int>(SmallTypes{}));
  if (size.row % 2 + size.col % 2 > 0) return run(Bin<Tuning, Small, 1>{bins, divisor, 1 / divisor});
  run(Bin<Tuning, Small, 2>{bins, divisor, 1 / divisor});
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_bin(const Exec&, const Region&, const Region&, const BinOptions&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
