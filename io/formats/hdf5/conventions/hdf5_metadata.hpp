#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/formats/hdf5/conventions/hdf5_axes.hpp"

namespace kopix::io {

/// A dataset, with all that its file says of it.
struct Hdf5Subject {
  Hdf5Node dataset;
  Hdf5Surroundings around;
  std::vector<Hdf5Axis> axes;
  /// How those are read.
  std::string letters = {};
};

/// Gives `stored`, which has all the dataset's frames, its metadata and alpha. The metadata is for the frames
/// with these numbers, or for all if there are none. What is odd or damaged is left out.
void add_metadata(Contents& stored, const Hdf5Subject& subject, const std::vector<std::int64_t>& frames);

}  // namespace kopix::io
