#include "io/formats/hdf5/library/hdf5_collection.hpp"

namespace kopix::io {

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t at = bytes.size(); at-- > 0;) number = number << 8 | static_cast<unsigned char>(bytes[at]);
  return number;
}

HeapObjects objects_in_collection(std::string_view bytes, std::size_t size_bytes) {
  const auto padded = [](std::uint64_t size) { return (size + 7) / 8 * 8; };
  const std::uint64_t header = padded(8 + size_bytes);
  HeapObjects objects;
  for (std::uint64_t at = header; at + header <= bytes.size();) {
    const std::uint64_t index = little_endian(bytes.substr(at, 2));
    const std::uint64_t size = little_endian(bytes.substr(at + 8, size_bytes));
    // Object 0 is the free space, whose size includes its header.
    const std::uint64_t step = index == 0 ? size : header + padded(size);
    if (size > bytes.size() || step == 0 || step > bytes.size() - at) return {};
    if (index > 0) objects[index] = size;
    at += step;
  }
  return objects;
}

}  // namespace kopix::io
