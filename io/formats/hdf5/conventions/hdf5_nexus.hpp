#pragma once

#include <string>
#include <vector>

#include "io/formats/hdf5/library/hdf5_node.hpp"

// NeXus: how its groups point to their data.

namespace kopix::io {

std::string nexus_class(const Hdf5Node& group);

/// The dataset that a group names as its signal, or that names itself so, in the old style.
Hdf5Node signal_of(const Hdf5Node& group);

/// The groups that describe a dataset. Any of them may be absent.
struct Hdf5Surroundings {
  Hdf5Node entry;
  /// The NXdata group whose signal it is.
  Hdf5Node plot;
  /// The one that recorded it.
  Hdf5Node detector;
};

Hdf5Surroundings surroundings_of(const Hdf5Node& dataset);

}  // namespace kopix::io
