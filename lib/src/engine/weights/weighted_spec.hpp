#pragma once

#include <string_view>
#include <vector>

#include <kopix/detail/plan/window_spec.hpp>
#include <kopix/options/weights.hpp>

namespace kopix::detail {

/// A window with a weight for each place, turned so that slivers suit the source's layout.
struct WeightedSpec {
  WindowSpec window;
  /// By frames, columns and rows, so that those which a sliver takes together are neighbours.
  std::vector<double> weights;
};

/// With Centre::turned the weights are reversed along each axis, as for a convolution.
WeightedSpec make_weighted_spec(const WindowSpec& window, const Weights& weights, Centre centre);

/// Throws unless there are 1 to max_direct_weights, all finite. `remedy` is what takes more.
void check_direct_weights(std::string_view operation, const Weights& weights, std::string_view remedy);

/// The type of the sums: the working type of the images and `precision`, or f64 if that makes whole weights
/// on integers exact. Throws if a weight or the border does not fit it.
ElementType sum_type_of(const WeightedSpec& spec, ElementType precision);

}  // namespace kopix::detail
