#include "failure.hpp"
#include "io/array.hpp"
#include "io/formats.hpp"

namespace kopix::cli {
namespace {

/// A dark or flat: frames like the input's, as many as the file holds.
StoredArray frames_like(const Path& path, const Contents& input, const std::string& input_axes) {
  if (input.is_widened)
    fail(path, "a raw file cannot take i8 or a 64-bit integer type from the input; save it as NPY");
  const auto size = static_cast<std::int64_t>(file_size(path));
  const Shape& shape = input.shape;
  if (size % input.frame_bytes() != 0) {
    fail(path, "its ", size, " bytes are not a whole number of the input's frames, ", frame_size(shape),
         " of ", input.type, " (", input.frame_bytes(), " bytes)");
  }
  const std::int64_t frames = size / input.frame_bytes();
  return {.extents = input_axes.ends_with("chw")
                         ? std::vector{frames, shape.channels, shape.rows, shape.cols}
                         : std::vector{frames, shape.rows, shape.cols, shape.channels},
          .sample = sample_type_of(input.type)};
}

}  // namespace

std::unique_ptr<Reader> read_raw(const Path& path, const ReadOptions& options) {
  if (options.like) return read_array(path, frames_like(path, *options.like, options.axes), options);
  if (options.raw_extents.empty() || !options.raw_type) {
    fail<UsageError>(path, "a raw file needs its shape and type, such as --shape 100,22,26 --input-type u16");
  }
  return read_array(path, {.extents = options.raw_extents, .sample = sample_type_of(*options.raw_type)},
                    options);
}

std::unique_ptr<Writer> write_raw(const Path& path, const Contents& /*contents*/) {
  return write_array(path, "");
}

}  // namespace kopix::cli
