#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

// The bytes of one collection in a file's global heap.

namespace kopix::io {

/// The sizes of a collection's objects, by their index.
using HeapObjects = std::map<std::uint64_t, std::uint64_t>;

std::uint64_t little_endian(std::string_view bytes);

/// None if the collection is damaged. Its header and each object's have 8 bytes, then a size of `size_bytes`.
HeapObjects objects_in_collection(std::string_view bytes, std::size_t size_bytes);

}  // namespace kopix::io
