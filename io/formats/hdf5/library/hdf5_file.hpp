#pragma once

#include <cstdint>
#include <string_view>

#include "io/formats/hdf5/library/hdf5_handle.hpp"

namespace kopix::io {

/// The library opens linked files and virtual sources in the mode of the file that names them.
enum class Hdf5Mode : std::uint8_t {
  /// Also opens files that a SWMR writer holds. It reads zeros where a damaged index points beyond the end.
  swmr,
  finished,
};

/// Opens a file for reading, or throws "blamed: doing: reason".
Hdf5Id open_hdf5(const Path& file, const Path& blamed, std::string_view doing,
                 Hdf5Mode mode = Hdf5Mode::swmr);

/// The file that holds an object, wherever the link to it is.
Path file_of(const Hdf5Id& object);

/// Whether the file is marked as held by a writer that lets others read meanwhile.
bool has_swmr_writer(const Path& path);

bool is_hdf4(const Path& path);

}  // namespace kopix::io
