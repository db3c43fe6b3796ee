#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <kopix/options/border.hpp>
#include <kopix/options/convert.hpp>
#include <kopix/options/numbers.hpp>

namespace kopix {

/// The most taps per axis that a call takes without a FilterPlan.
inline constexpr std::int64_t max_direct_taps = 65;
/// The most taps per axis that a FilterPlan takes.
inline constexpr std::int64_t max_taps = 65537;

struct FilterOptions {
  /// Taps along a row and down a column; an axis without taps is left as it is.
  Numbers horizontal = {};
  Numbers vertical = {};
  std::int64_t divisor = 1;
  Border border = Border::reflect;
  double border_value = 0.0;
  /// Without an origin, source and destination have the same rows and columns.
  std::optional<Origin> origin = {};
  /// Where the destination lies in a result that is made in parts. With it, a FilterPlan's box gives each
  /// part the very bits of the whole.
  Origin part_origin = {};
};

struct GaussianOptions {
  double sigma = 1.0;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct BoxOptions {
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct PipelineOptions {
  /// The corrected value where flat - dark <= 0.
  double fill = 0.0;
  /// At most max_direct_taps per axis. A constant border stands for corrected values.
  FilterOptions filter = {};
  double scale = 1.0;
  double offset = 0.0;
  Rounding rounding = Rounding::nearest;
};

/// SciPy's Gaussian taps: radius int(4 * sigma + 0.5), normalised. Sigma 0 gives the single tap 1.
std::vector<double> gaussian_taps(double sigma);

/// The same filter as explicit taps, for a FilterPlan or a pipeline.
FilterOptions as_filter(const GaussianOptions& options);
FilterOptions as_filter(const BoxOptions& options);

/// Throws what `filter` would for these options, with no need of an image.
void validate(const FilterOptions& options);
/// Whether an axis has more than max_direct_taps, so that only a FilterPlan takes these options.
bool needs_plan(const FilterOptions& options);

}  // namespace kopix
