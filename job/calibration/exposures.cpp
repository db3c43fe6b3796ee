#include "job/calibration/exposures.hpp"

#include <algorithm>

#include "common/failure.hpp"

namespace kopix::job {
namespace {

/// Shutters and clocks jitter, so equal exposures may be stated this far apart.
bool are_equal(double one, double other) {
  constexpr double tolerance = 0.01;
  return std::max(one, other) <= std::min(one, other) * (1 + tolerance);
}

/// Nothing if the files state none.
std::optional<double> seconds_of(const Source& source) {
  const std::optional<Exposure>& exposure = source.contents.exposure;
  if (!exposure) return std::nullopt;
  if (!are_equal(exposure->shortest, exposure->longest)) {
    fail<UsageError>(source.path, "its exposures run from ", exposure->shortest, " to ", exposure->longest,
                     " s, and one dark fits only one; take each exposure by itself, or give --dark-scale");
  }
  return (exposure->shortest + exposure->longest) / 2;
}

void require_shorter(const Source& bias, const Source& other) {
  const std::optional<Exposure>& own = bias.contents.exposure;
  const std::optional<Exposure>& others = other.contents.exposure;
  if (own && others && own->longest > others->longest && !are_equal(own->longest, others->longest)) {
    fail<UsageError>(bias.path, "it is no bias: it was exposed for ", own->longest, " s, longer than ",
                     other.path.string(), "; give a dark as --dark");
  }
}

}  // namespace

DarkScales dark_scales_for(const Source& input, const Correction& correction, std::optional<double> given) {
  if (correction.bias) {
    require_shorter(correction.bias->source, input);
    if (correction.dark) require_shorter(correction.bias->source, correction.dark->source);
  }
  if (!correction.dark) return {};
  const Source& dark = correction.dark->source;
  const Source* const flat = correction.flat ? &correction.flat->source : nullptr;
  if (given) {
    // Only what is left after the bias grows with time.
    const double of_input = input.contents.exposure.value_or(Exposure{}).longest;
    const double of_flat = flat != nullptr ? flat->contents.exposure.value_or(Exposure{}).longest : 0;
    const bool follows_time = correction.bias && of_input > 0 && of_flat > 0;
    return {*given, follows_time ? *given * of_flat / of_input : *given};
  }
  const std::optional<double> dark_seconds = seconds_of(dark);
  if (!dark_seconds) return {};
  // A bias in the dark's place fits any exposure.
  if (*dark_seconds == 0) return {};
  const auto scale_for = [&](const Source& frames, double if_unstated) {
    const std::optional<double> seconds = seconds_of(frames);
    if (!seconds) return if_unstated;
    if (correction.bias) return *seconds / *dark_seconds;
    if (are_equal(*seconds, *dark_seconds)) return 1.0;
    fail<UsageError>(dark.path, "the dark was exposed for ", *dark_seconds, " s, but ", frames.path.string(),
                     " for ", *seconds, " s; give --bias to scale it by the exposures, or --dark-scale");
  };
  const double of_input = scale_for(input, 1);
  return {of_input, flat != nullptr ? scale_for(*flat, of_input) : of_input};
}

}  // namespace kopix::job
