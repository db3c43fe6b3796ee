#pragma once

#include <string>

#include "io/formats/hdf5/library/hdf5_node.hpp"

namespace kopix::io {

struct Hdf5Choice {
  /// Of a master file with blocks, the first.
  Hdf5Node dataset;
  /// Whether the user named it, so that it is read as it is stored.
  bool is_named = false;
};

/// What to read for a part that names a dataset, a group to choose in, or nothing. Throws if there is no
/// image, or several with an equal claim.
Hdf5Choice choose_image(const Path& path, const Hdf5Node& root, const std::string& part);

}  // namespace kopix::io
