#include <cmath>
#include <numeric>

#include <kopix/error.hpp>
#include <kopix/options/filter.hpp>

namespace kopix {

std::vector<double> gaussian_taps(double sigma) {
  constexpr double sigmas_per_radius = 4.0;
  constexpr double max_sigma = static_cast<double>(max_taps - 1) / 2 / sigmas_per_radius;
  if (std::isnan(sigma) || sigma < 0.0 || sigma > max_sigma) {
    detail::fail("gaussian", "sigma is ", sigma, ", but must lie between 0 and ", max_sigma);
  }
  const auto radius = static_cast<std::size_t>(std::floor(sigmas_per_radius * sigma + 0.5));
  std::vector<double> taps(2 * radius + 1, 1.0);
  for (std::size_t distance = 1; distance <= radius; ++distance) {
    const double sigmas = static_cast<double>(distance) / sigma;
    taps[radius - distance] = taps[radius + distance] = std::exp(-0.5 * sigmas * sigmas);
  }
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

FilterOptions as_filter(const GaussianOptions& options) {
  const std::vector<double> taps = gaussian_taps(options.sigma);
  return {.horizontal = taps,
          .vertical = taps,
          .border = options.border,
          .border_value = options.border_value,
          .origin = options.origin};
}

FilterOptions as_filter(const BoxOptions& options) {
  if (options.size < 1 || options.size > max_taps) {
    detail::fail("box", "the size is ", options.size, ", but must lie between 1 and ", max_taps);
  }
  const std::vector<double> ones(static_cast<std::size_t>(options.size), 1.0);
  return {.horizontal = ones,
          .vertical = ones,
          .divisor = options.size * options.size,
          .border = options.border,
          .border_value = options.border_value,
          .origin = options.origin};
}

}  // namespace kopix
