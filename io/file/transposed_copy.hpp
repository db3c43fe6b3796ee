#pragma once

#include <cstdint>
#include <memory>

#include "common/work_file.hpp"
#include "io/file/input_file.hpp"

namespace kopix::io {

/// A temporary file with the columns of a matrix of `size`-byte elements, one after another. It takes one
/// pass, and 8 MiB of memory.
std::unique_ptr<WorkFile> transposed_copy(const InputFile& file, std::int64_t offset, std::int64_t rows,
                                          std::int64_t cols, std::int64_t size);

}  // namespace kopix::io
