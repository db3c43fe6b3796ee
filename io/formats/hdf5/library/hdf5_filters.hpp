#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/codecs/filters.hpp"
#include "io/formats/hdf5/library/hdf5_handle.hpp"

// Lends kopix's codecs to the library, for the reads that go through it. All of this is for use in with_hdf5.

namespace kopix::io {

/// They take the place of any plug-ins with the same numbers.
void register_filters();

/// In the order in which they packed a dataset with these creation properties.
std::vector<Filter> filters_in(const Hdf5Id& creation);

/// The size of a chunk once it is unpacked. Nothing if the dataset has no chunks of its own.
std::optional<std::int64_t> chunk_bytes_of(const Hdf5Id& dataset);

/// H5Dread. The library does not tell a filter how large its result should be, so this does. For a virtual
/// dataset, `source_chunk_bytes` is the most for any source, if that is known.
bool read_filtered(const Hdf5Id& dataset, hid_t type, hid_t in_memory, hid_t in_file, void* samples,
                   std::optional<std::int64_t> source_chunk_bytes = {});

}  // namespace kopix::io
