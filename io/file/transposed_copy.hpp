#pragma once

#include <cstdint>
#include <memory>

#include "io/file/input_file.hpp"
#include "io/file/work_file.hpp"

namespace kopix::cli {

/// A temporary file with the columns of a matrix of `size`-byte elements, one after another. It takes one
/// pass, and 8 MiB of memory.
std::unique_ptr<WorkFile> transposed_copy(const InputFile& file, std::int64_t offset, std::int64_t rows,
                                          std::int64_t cols, std::int64_t size);

}  // namespace kopix::cli
