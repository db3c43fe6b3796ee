#include "io/image_file.hpp"

#include "common/failure.hpp"

namespace kopix::io {

void require_real(const Path& path, std::string_view format, const Contents& contents) {
  if (is_complex(contents.type)) {
    fail(path, "kopix writes no complex pixels to ", format,
         "; write an .npy file, or end with ifft --real or spectrum");
  }
}

std::int64_t checked_bytes(const Path& path, std::span<const std::int64_t> extents,
                           std::int64_t element_size) {
  // Leaves room for widening, and for sums over a pipeline's images.
  constexpr std::int64_t most_bytes = std::int64_t{1} << 50;
  std::int64_t bytes = element_size;
  for (const std::int64_t extent : extents) {
    if (extent <= 0) fail(path, "holds no pixels: an axis has length ", extent);
    if (extent > most_bytes / bytes) fail(path, "its shape claims more than 1 PiB, more than the file holds");
    bytes *= extent;
  }
  return bytes;
}

}  // namespace kopix::io
