#pragma once

#include <string>
#include <vector>

#include "io/formats/hdf5/conventions/hdf5_nexus.hpp"

namespace kopix::io {

/// What a file says of one axis of a dataset.
struct Hdf5Axis {
  /// Empty if it has none.
  std::string label = {};
  /// The dataset of its coordinates or names, if any.
  Hdf5Node scale = {};
};

/// One for each axis, from dimension labels and scales, and from the `axes` attributes of NeXus and Data
/// Exchange.
std::vector<Hdf5Axis> described_axes(const Hdf5Node& dataset, const Hdf5Node& plot);

/// n, h, w or c, or ? for a label that does not tell.
char letter_of(const std::string& label);

/// The reading that labels, the IMAGE class or NeXus's `interpretation` state or suggest.
OwnAxes own_axes(const Hdf5Node& dataset, const std::vector<Hdf5Axis>& axes);

}  // namespace kopix::io
