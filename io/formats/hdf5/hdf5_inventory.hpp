#pragma once

#include "io/formats/hdf5/library/hdf5_node.hpp"

// An HDF5 file is often a whole experiment, and its name with a dataset looks like a request to add one. But
// kopix writes whole files, so it must tell its own output from one that holds more.

namespace kopix::io {

/// Notes in a new file all that it holds.
void write_inventory(const Path& path, const Hdf5Node& root);

/// Throws if the file at `path` holds something that kopix did not put there, and that its replacement lacks.
/// That has the dataset `data`, for which the user gave the name `name`.
void require_nothing_lost(const Path& path, const Path& name, const Hdf5Node& data, const Contents& contents);

}  // namespace kopix::io
