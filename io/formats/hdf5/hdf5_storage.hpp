#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/formats/hdf5/hdf5_handle.hpp"

namespace kopix::io {

/// How a dataset's samples are kept; for a virtual one, those behind it.
struct Hdf5Storage {
  /// Empty if there are no chunks.
  Extents chunk = {};
  bool is_filtered = false;
  bool is_virtual = false;
  /// Whether a SWMR writer holds one of the files.
  bool is_growing = false;
  /// Whether some sources are named by a pattern, and so are unchecked.
  bool has_patterns = false;
  /// From this index of the first axis on, nothing has been written yet.
  std::int64_t length = std::numeric_limits<std::int64_t>::max();
  /// Indices on the first axis that part a virtual dataset's sources into small groups. The library keeps
  /// each source that it has read open, until the dataset closes.
  std::vector<std::int64_t> cuts = {};
  /// Those that hold the dataset, its sources and its external samples.
  std::set<Path> files = {};
};

/// Throws if a filter, or a file or dataset behind it, is missing or short. The library would mostly read
/// such parts as zeros or fill values, in silence. Sources may be wanting past `enough` indices of the first
/// axis.
Hdf5Storage checked_storage(const Path& path, const std::string& name, const Hdf5Id& dataset,
                            std::optional<std::int64_t> enough);

}  // namespace kopix::io
