#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/index_range.hpp"
#include "io/formats/hdf5/library/hdf5_handle.hpp"

namespace kopix::io {

/// Frames of another dataset that follow one another in a virtual one too.
struct Hdf5Run {
  Path file;
  std::string dataset;
  IndexRange frames;
};

/// How a dataset's samples are kept; for a virtual one, those behind it.
struct Hdf5Storage {
  /// Empty if there are no chunks.
  Extents chunk = {};
  /// Of the largest chunk, unpacked.
  std::int64_t chunk_bytes = 0;
  /// The greatest value of their type, or infinity if that is no integer.
  double greatest = 0;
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
  /// Of a virtual dataset that is nothing but such runs, in order. Else empty.
  std::vector<Hdf5Run> runs = {};
  /// Those that hold the dataset, its sources and its external samples.
  std::set<Path> files = {};
};

/// Throws if a filter, or a file or dataset behind it, is missing or short. The library would mostly read
/// such parts as zeros or fill values, in silence. Sources may be wanting past `enough` indices of the first
/// axis.
Hdf5Storage checked_storage(const Path& path, const std::string& name, const Hdf5Id& dataset,
                            std::optional<std::int64_t> enough);

}  // namespace kopix::io
