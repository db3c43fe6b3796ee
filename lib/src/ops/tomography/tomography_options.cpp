#include <kopix/options/tomography.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/error.hpp>
#include <kopix/options/fft.hpp>
#include <kopix/options/median.hpp>

namespace kopix {

double detail::reach_of(const PaganinOptions& options) {
  // Planck's constant times the speed of light, in keV metres.
  constexpr double hc = 1.239841984e-9;
  const double wavelength = hc / options.energy;
  return std::sqrt(wavelength * options.distance * options.ratio / (4 * std::numbers::pi)) /
         (1e-6 * options.pixel_size);
}

Shape padded_shape(const Shape& frames, const PaganinOptions& options) {
  validate(options);
  detail::check_shape("paganin", frames);
  detail::check_window_extents("paganin", frames);
  if (frames.rows == 0 || frames.cols == 0) return frames;
  // The transform joins opposite edges. Across 12 reaches, 3e-6 of their difference gets through. A narrow
  // filter also has a ripple, which the least margin keeps under 3e-5.
  const auto padding =
      2 * static_cast<std::int64_t>(std::max(std::ceil(12 * detail::reach_of(options)), 48.0));
  // A real row of even length needs a complex transform of only half that length.
  return {frames.frames, frames.rows == 1 ? 1 : next_fast_size(frames.rows + padding),
          2 * next_fast_size((frames.cols + padding + 1) / 2), frames.channels};
}

void validate(const DestripeOptions& options) {
  if (options.size && (*options.size < 1 || *options.size > max_median_size))
    detail::fail("destripe", "size is ", *options.size, ", but must be 1 to ", max_median_size);
}

void validate(const PaganinOptions& options) {
  const auto require = [](std::string_view name, double value, bool holds, const auto&... rule) {
    if (!std::isfinite(value) || !holds)
      detail::fail("paganin", name, " is ", value, ", but must be ", rule...);
  };
  require("the pixel size", options.pixel_size, options.pixel_size > 0, "above 0 micrometres");
  require("the distance", options.distance, options.distance >= 0, "0 metres or more");
  require("the energy", options.energy, options.energy > 0 && options.energy <= max_paganin_energy,
          "in keV, above 0 and at most ", max_paganin_energy);
  require("the ratio", options.ratio, options.ratio >= 0, "0 or more");
  if (const double reach = detail::reach_of(options); !(reach <= max_paganin_reach)) {
    detail::fail("paganin", "it would blur over ", reach, " pixels, and the most is ", max_paganin_reach,
                 "; the pixel size is in micrometres, the distance in metres and the energy in keV");
  }
}

}  // namespace kopix
