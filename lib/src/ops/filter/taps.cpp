#include <cmath>
#include <numeric>

#include <kopix/error.hpp>
#include <kopix/options/filter.hpp>

namespace kopix {

std::vector<double> gaussian_taps(double sigma, std::int64_t order) {
  constexpr double sigmas_per_radius = 4.0;
  constexpr double max_sigma = static_cast<double>(max_taps - 1) / 2 / sigmas_per_radius;
  if (std::isnan(sigma) || sigma < 0.0 || sigma > max_sigma) {
    detail::fail("gaussian", "sigma is ", sigma, ", but must lie between 0 and ", max_sigma);
  }
  const auto radius = static_cast<std::size_t>(std::floor(sigmas_per_radius * sigma + 0.5));
  if (order < 0 || order > 2) detail::fail("gaussian", "an order is ", order, ", but must be 0, 1 or 2");
  if (order > 0 && radius == 0)
    detail::fail("gaussian", "sigma is ", sigma,
                 ", but must be at least 0.125 along the axis of a derivative");
  std::vector<double> taps(2 * radius + 1, 1.0);
  for (std::size_t distance = 1; distance <= radius; ++distance) {
    const double sigmas = static_cast<double>(distance) / sigma;
    taps[radius - distance] = taps[radius + distance] = std::exp(-0.5 * sigmas * sigmas);
  }
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  double offset = -static_cast<double>(radius);
  for (double& tap : taps) {
    const double slope = offset++ / (sigma * sigma);
    tap /= sum;
    if (order > 0) tap *= order == 1 ? slope : slope * slope - 1 / (sigma * sigma);
  }
  return taps;
}

FilterOptions as_filter(const GaussianOptions& options) {
  const std::vector<double> depth = gaussian_taps(options.depth, options.order.depth);
  return {.horizontal = gaussian_taps(options.horizontal.value_or(options.sigma), options.order.horizontal),
          .vertical = gaussian_taps(options.vertical.value_or(options.sigma), options.order.vertical),
          .border = options.border,
          .border_value = options.border_value,
          .origin = options.origin,
          .depth = depth.size() > 1 ? depth : std::vector<double>()};
}

FilterOptions as_filter(const BoxOptions& options) {
  std::int64_t divisor = 1;
  const auto ones = [&](std::int64_t size) {
    if (size < 1 || size > max_taps)
      detail::fail("box", "the size is ", size, ", but must lie between 1 and ", max_taps);
    divisor *= size;
    return std::vector<double>(static_cast<std::size_t>(size), 1.0);
  };
  FilterOptions filter{.horizontal = ones(options.horizontal.value_or(options.size)),
                       .vertical = ones(options.vertical.value_or(options.size)),
                       .border = options.border,
                       .border_value = options.border_value,
                       .origin = options.origin};
  if (options.depth != 1) filter.depth = ones(options.depth);
  filter.divisor = divisor;
  return filter;
}

}  // namespace kopix
