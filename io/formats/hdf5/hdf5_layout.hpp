#pragma once

#include "io/formats/hdf5/library/hdf5_node.hpp"

namespace kopix::io {

/// Creation properties for an object without time stamps, so that equal results are equal files.
Hdf5Id timeless(hid_t property_class);

/// Fills a new file with all but the pixels, and returns their dataset. `name` is the path that the user
/// gave, or /data. In a NeXus file it may be a link to the dataset. `creation` says how that is stored.
Hdf5Node lay_out(const Path& path, const Hdf5Id& file, const Path& name, const Contents& contents,
                 const Hdf5Id& creation);

}  // namespace kopix::io
