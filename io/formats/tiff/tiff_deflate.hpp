#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// libtiff takes a deflate stream that unpacks to too much for a good one, and never reaches its checksum.
// Damage often does just that.

namespace kopix::io {

/// Unpacks a strip or tile into the front of `room`. Gives the bytes, or 0 if they are damaged or too many.
std::int64_t inflate_strip(std::span<const std::byte> packed, std::span<std::byte> room);

/// Undoes TIFF's horizontal predictor on rows of `size`-byte samples.
void add_up_differences(std::span<std::byte> rows, std::int64_t row_bytes, std::int64_t pixel_bytes,
                        std::int64_t size);

}  // namespace kopix::io
