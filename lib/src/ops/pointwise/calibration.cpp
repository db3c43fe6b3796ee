#include <kopix/calibration.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <kopix/combine.hpp>
#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/window/device_image.hpp>
#include <kopix/histogram.hpp>
#include <kopix/statistics.hpp>

#include "backend/dispatch.hpp"

namespace kopix {
namespace detail {

/// Computes the offset and the gain of each pixel. It works in f64, so that each result is rounded only once.
/// An image that was not given has a null pointer, and counts as 0.
struct OffsetAndGain {
  DeviceImage bias;
  DeviceImage dark;
  DeviceImage flat;
  DeviceImage offset;
  DeviceImage gain;
  double dark_scale;
  double flat_dark_scale;
  /// The mean of a master flat, or 0 for a raw flat, from which the dark is subtracted instead.
  double flat_mean;

  KOPIX_INLINE static double value_of(const DeviceImage& image, const Indices& at) {
    return image.operand.data == nullptr ? 0 : image.load(at);
  }

  [[nodiscard]] KOPIX_INLINE double offset_at(const Indices& at, double scale) const {
    const double zero = value_of(bias, at);
    if (dark.operand.data == nullptr) return zero;
    return scale == 1 ? value_of(dark, at) : zero + scale * (value_of(dark, at) - zero);
  }

  KOPIX_INLINE void operator()(const Indices& at) const {
    offset.store(at, offset_at(at, dark_scale));
    if (flat.operand.data == nullptr) return;
    const double light = value_of(flat, at);
    gain.store(at, flat_mean > 0 ? light / flat_mean : light - offset_at(at, flat_dark_scale));
  }
};

namespace {

constexpr std::string_view calibration_plan = "CalibrationPlan";

template <class Exec>
void check_numbers(const CalibrationFrames<Exec>& frames) {
  const std::array<double, 2> scales{frames.dark_scale, frames.flat_dark_scale.value_or(1)};
  for (const double scale : scales) {
    if (!std::isfinite(scale) || scale < 0)
      fail(calibration_plan, "a dark scale is ", scale, ", but must be finite, and 0 or more");
    if (scale != 1 && !frames.dark.region) fail(calibration_plan, "a dark scale needs a dark");
  }
  if (frames.flat.region && frames.master_flat.region)
    fail(calibration_plan, "give a flat or a master_flat, not both");
}

/// The shape and type of the offset and the gain.
Region common_frame(std::span<const std::optional<Region>> images) {
  Region frame;
  for (const std::optional<Region>& image : images) {
    if (!image) continue;
    if (image->empty()) fail(calibration_plan, "an image is ", image->shape(), ", but must have pixels");
    const PerAxis& extents = image->extents;
    frame.extents = {1, extents[row_axis], extents[col_axis],
                     std::max(frame.extents[channel_axis], extents[channel_axis])};
    frame.type = working_type(frame.type, image->type);
  }
  if (frame.empty()) fail(calibration_plan, "give at least one of bias, dark, flat and master_flat");
  return frame;
}

template <class Exec>
double mean_of_master_flat(const Exec& exec, const Region& flat, std::optional<double> given) {
  const Kokkos::View<Statistics*, typename Exec::memory_space> found("kopix::CalibrationPlan::mean", 1);
  if (!given) {
    run_statistics(exec, calibration_plan, {flat, {}}, {found.data(), 1}, {},
                   StatisticsPlan<Exec>(exec, flat.shape()), true);
  }
  const double mean = given ? *given : values_on_host(exec, found)[0].mean;
  if (!std::isfinite(mean) || mean <= 0)
    fail<UnusableFlat>(calibration_plan, "the master flat's mean is ", mean, ", but must be above 0");
  return mean;
}

}  // namespace
}  // namespace detail

void check_gain(double median, double greatest, bool has_lost_dark) {
  if (median >= 0 && greatest > 0) return;
  detail::fail<UnusableFlat>(detail::calibration_plan, "the flat lies ",
                             median < 0 ? "under " : "nowhere above ", has_lost_dark ? "the dark" : "0",
                             median < 0 ? " at most pixels" : "");
}

template <class Exec>
CalibrationPlan<Exec>::CalibrationPlan(const Exec& exec, const CalibrationFrames<Exec>& frames) {
  using namespace detail;
  check_numbers(frames);
  const bool is_master = frames.master_flat.region.has_value();
  const std::array given{frames.bias.region, frames.dark.region,
                         (is_master ? frames.master_flat : frames.flat).region};
  const Region frame = common_frame(given);
  m_offset = Frame("kopix::CalibrationPlan::offset", frame.type, frame.shape());
  if (given[2]) m_gain = Frame("kopix::CalibrationPlan::gain", frame.type, frame.shape());

  std::vector<Frame> means;
  const auto one_frame = [&](std::string_view name, std::optional<Region> image) {
    if (!image) return Region{};
    if (image->extents[frame_axis] > 1) {
      const Frame& mean = means.emplace_back("kopix::CalibrationPlan::mean", frame.type,
                                             image->sliced(frame_axis, 0, 1).shape());
      run_combine(exec, calibration_plan, frame_axis, *image, region_of(mean), {});
      image = region_of(mean);
    }
    return match_shape(calibration_plan, name, *image, region_of(m_offset));
  };
  const Region flat = one_frame("the flat", given[2]);
  for_each_position(exec, calibration_plan, region_of(m_offset), {},
                    OffsetAndGain{DeviceImage(one_frame("the bias", given[0])),
                                  DeviceImage(one_frame("the dark", given[1])), DeviceImage(flat),
                                  DeviceImage(region_of(m_offset)), DeviceImage(region_of(m_gain)),
                                  frames.dark_scale, frames.flat_dark_scale.value_or(frames.dark_scale),
                                  is_master ? mean_of_master_flat(exec, flat, frames.master_flat_mean) : 0});
  exec.fence("kopix::CalibrationPlan");
  if (m_gain.empty() || !frames.checks_gain) return;
  const std::vector<double> gains = percentiles(exec, m_gain, PercentileOptions{.percents = {50, 100}});
  check_gain(gains[0], gains[1], !is_master && (given[0] || given[1]));
}

#define KOPIX_INSTANTIATE(Exec) template class CalibrationPlan<Exec>;
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix
