#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "io/arrays/samples.hpp"
#include "io/formats.hpp"

// What NPY and raw files share: a gapless array of samples at some offset.

namespace kopix::io {

struct StoredArray {
  std::vector<std::int64_t> extents;
  SampleType sample;
  bool fortran_order = false;
  std::int64_t offset = 0;
};

/// Decides what the axes mean. The array must end where the file does.
std::unique_ptr<Reader> read_array(const Path& path, const StoredArray& array, const ReadOptions& options);

/// Writes `header`, then the frames as they come.
std::unique_ptr<Writer> write_array(const Output& output, std::string_view header);

}  // namespace kopix::io
