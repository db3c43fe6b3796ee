#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/hdf5/conventions/hdf5_nexus.hpp"
#include "io/formats/hdf5/pixels/hdf5_dataset.hpp"

// A detector's master file, as NXmx and Dectris lay it out.

namespace kopix::io {

/// Whether a name is like data_000001.
bool is_block(std::string_view name);
/// The names of a master file's blocks in a group, in order.
std::vector<std::string> blocks_in(const Hdf5Node& group);

/// Whether a dataset is a master file's frames, or their first block.
bool is_master(const Hdf5Node& data);

/// All the blocks from `data` on, or else that alone. Throws if one is wanting before the stated number of
/// images.
std::vector<Hdf5Array> checked_blocks(const Path& path, const Hdf5Node& data, const Hdf5Node& detector);

/// The arguments of read_valid.
struct ValidPixels {
  ValidRange range;
  std::vector<std::uint8_t> mask;
};

/// Nothing if the detector marks no pixels.
std::optional<ValidPixels> valid_pixels(const Path& path, const Hdf5Node& data, const Hdf5Node& detector,
                                        const Hdf5Storage& storage, const Contents& stored);

}  // namespace kopix::io
