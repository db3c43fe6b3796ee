#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/formats/hdf5/conventions/hdf5_nexus.hpp"

// Tomography scans. NXtomo keeps all frames in one dataset, with a key for each. Data Exchange has a dataset
// for each kind.

namespace kopix::io {

/// Whether a group has keys, or the datasets of Data Exchange.
bool holds_scan(const Hdf5Node& group);
/// The projections' dataset in such a group.
Hdf5Node scan_data_in(const Hdf5Node& group);

/// For the projections of Data Exchange, the dataset with the `wanted` frames. Throws if there is none.
std::optional<Hdf5Node> exchange_frames(const Path& path, const Hdf5Node& data, ScanFrames wanted);

/// The frames of one kind in a dataset with keys.
struct KeyedFrames {
  std::vector<std::int64_t> numbers;
  bool are_projections = false;
};

/// Nothing if the dataset has no keys. Throws if they do not fit its contents, or if none is `wanted`.
std::optional<KeyedFrames> keyed_frames(const Path& path, const Hdf5Node& data,
                                        const Hdf5Surroundings& around, const Contents& stored,
                                        ScanFrames wanted);

}  // namespace kopix::io
