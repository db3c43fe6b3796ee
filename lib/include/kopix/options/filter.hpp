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
/// The same, if all three axes of a volume have taps.
inline constexpr std::int64_t max_volume_taps = 17;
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
  /// Taps across the frames, which make the source a volume.
  Numbers depth = {};
};

/// How often to differentiate along each axis: 0, 1 or 2 times.
struct DerivativeOrders {
  std::int64_t horizontal = 0;
  std::int64_t vertical = 0;
  std::int64_t depth = 0;
};

struct GaussianOptions {
  double sigma = 1.0;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
  /// The sigma along a row or down a column, used in place of `sigma`.
  std::optional<double> horizontal = {};
  std::optional<double> vertical = {};
  /// The sigma across the frames.
  double depth = 0.0;
  DerivativeOrders order = {};
};

struct BoxOptions {
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
  /// The window's length along a row or down a column, used in place of `size`.
  std::optional<std::int64_t> horizontal = {};
  std::optional<std::int64_t> vertical = {};
  /// Its length across the frames.
  std::int64_t depth = 1;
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

/// SciPy's Gaussian taps: radius int(4 * sigma + 0.5), normalised. Sigma 0 gives the single tap 1. With an
/// `order` of 1 or 2, they give that derivative of the blurred line.
std::vector<double> gaussian_taps(double sigma, std::int64_t order = 0);

/// The same filter as explicit taps, for a FilterPlan or a pipeline.
FilterOptions as_filter(const GaussianOptions& options);
FilterOptions as_filter(const BoxOptions& options);

/// Throws what `filter` would for these options, with no need of an image.
void validate(const FilterOptions& options);
/// Whether an axis has more than max_direct_taps or max_volume_taps, so that only a FilterPlan takes these
/// options.
bool needs_plan(const FilterOptions& options);

}  // namespace kopix
