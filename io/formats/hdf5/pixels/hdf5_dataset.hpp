#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/formats/hdf5/library/hdf5_node.hpp"
#include "io/formats/hdf5/pixels/hdf5_storage.hpp"

// The pixels of one dataset, as they are stored.

namespace kopix::io {

/// A dataset that can be read. It holds nothing of the library's, so it may outlive with_hdf5.
struct Hdf5Array {
  Path path;
  std::string name;
  /// Of a dataset that is growing, those that it had when it was checked.
  Extents extents;
  SampleType sample;
  Hdf5Storage storage;
};

/// Throws unless all of it can be read, or at least `enough` indices of its first axis.
Hdf5Array checked_array(const Path& path, const Hdf5Node& dataset, std::optional<std::int64_t> enough = {});

/// The reader takes the library's lock by itself, so this is not for use in with_hdf5.
std::unique_ptr<Reader> read_dataset(const Hdf5Array& array, const Axes& axes,
                                     const std::shared_ptr<Workers>& workers);

}  // namespace kopix::io
