#include "io/image_file.hpp"

#include <limits>
#include <stdexcept>

#include "io/failure.hpp"

namespace kopix::cli {

void Reader::read_rows(std::int64_t /*frame*/, std::int64_t /*first_row*/, std::span<std::byte> /*rows*/) {
  throw std::logic_error("this file is read in whole frames");
}

double opaque_in(ElementType type) {
  if (!is_integer(type)) return 1;
  return with_type(type,
                   []<class T>(T /*zero*/) { return static_cast<double>(std::numeric_limits<T>::max()); });
}

void require_alpha_last(const Path& path, const Contents& contents) {
  if (contents.alpha && contents.alpha->channel != contents.shape.channels - 1) {
    fail(path, "channel ", contents.alpha->channel, " of ", contents.shape.channels,
         " is alpha, which kopix can leave out only as the last; give --no-alpha to take it as data");
  }
}

bool same_frame_size(const Shape& one, const Shape& other) {
  return one.rows == other.rows && one.cols == other.cols && one.channels == other.channels;
}

std::string frame_size(const Shape& shape) {
  return text(shape.rows, " rows x ", shape.cols, " columns",
              shape.channels == 1 ? "" : text(" x ", shape.channels, " channels"));
}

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

}  // namespace kopix::cli
