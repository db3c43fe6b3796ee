#pragma once

#include <string>
#include <vector>

#include "io/image_file.hpp"

namespace kopix::io {

/// What a name such as scan_*.h5:/entry/data stands for.
struct Location {
  /// Several, in natural order, for a pattern.
  std::vector<Path> files;
  bool is_pattern = false;
  /// An HDF5 dataset, a FITS extension or a raw file's type.
  std::string part;
};

/// A file that has the whole name comes first, so that colons and stars in names stay text.
Location locate_input(const Path& name);

}  // namespace kopix::io
