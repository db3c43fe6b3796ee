#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kopix::io {

/// Undoes TIFF's horizontal predictor on rows of `size`-byte samples.
void add_up_differences(std::span<std::byte> rows, std::int64_t row_bytes, std::int64_t pixel_bytes,
                        std::int64_t size);

}  // namespace kopix::io
