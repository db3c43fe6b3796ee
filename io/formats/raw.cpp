#include "common/failure.hpp"
#include "io/formats.hpp"
#include "io/formats/array.hpp"

namespace kopix::io {
namespace {

/// The type after the colon in a name such as dark.raw:f32.
std::optional<ElementType> type_in_name(const Path& path, const std::string& part) {
  if (part.empty()) return std::nullopt;
  if (const std::optional<ElementType> type = parse_type(part)) return type;
  fail<UsageError>(path,
                   "what follows the colon of a raw file is its type, such as :u16 or :f32, not :", part);
}

/// The input's type, unless the file's size suggests another too.
ElementType type_like(const Path& path, std::int64_t size, const Contents& input) {
  if (input.is_widened) {
    fail(path,
         "a raw file cannot take i8, a 16-bit float or a 64-bit integer type from the input; name its type, "
         "as in ",
         path.string(), ":f64, or save it as NPY");
  }
  // These are the types in which combine writes a mean or median, and a sum.
  for (const ElementType combined : {ElementType::f32, ElementType::f64}) {
    if (combined == input.type || size < input.frame_bytes() ||
        size != input.frame_elements() * size_of(combined))
      continue;
    fail<UsageError>(path, "its ", size, " bytes could be one frame of ", combined,
                     ", as combine writes it, or ", size / input.frame_bytes(), " of ", input.type,
                     "; say which with ", path.string(), ':', combined, " or ", path.string(), ':',
                     input.type);
  }
  return input.type;
}

/// A dark or flat: frames like the input's, as many as the file holds.
StoredArray frames_like(const Path& path, Contents frame, const std::string& input_axes,
                        std::optional<ElementType> named) {
  const auto size = static_cast<std::int64_t>(file_size(path));
  frame.type = named ? *named : type_like(path, size, frame);
  const Shape& shape = frame.shape;
  if (size % frame.frame_bytes() != 0) {
    fail(path, "its ", size, " bytes are not a whole number of the input's frames, ", frame_size(shape),
         " of ", frame.type, " (", frame.frame_bytes(), " bytes)",
         named ? "" : "; if it has another type, add that to its name, as in :u8");
  }
  const std::int64_t frames = size / frame.frame_bytes();
  return {.extents = input_axes.ends_with("chw")
                         ? std::vector{frames, shape.channels, shape.rows, shape.cols}
                         : std::vector{frames, shape.rows, shape.cols, shape.channels},
          .sample = sample_type_of(frame.type)};
}

}  // namespace

std::unique_ptr<Reader> read_raw(const Path& path, const ReadOptions& options) {
  const std::optional<ElementType> named = type_in_name(path, options.part);
  if (options.like) return read_array(path, frames_like(path, *options.like, options.axes, named), options);
  const std::optional<ElementType> type = named ? named : options.raw_type;
  if (options.raw_extents.empty() || !type) {
    fail<UsageError>(path, "a raw file needs its shape and type, such as --shape 100,22,26 --input-type u16");
  }
  if (options.raw_type && options.raw_type != type)
    fail<UsageError>(path, "its name says ", *type, ", but --input-type says ", *options.raw_type);
  return read_array(path, {.extents = options.raw_extents, .sample = sample_type_of(*type)}, options);
}

std::unique_ptr<Writer> write_raw(const Output& output, const Contents& /*contents*/) {
  return write_array(output, "");
}

}  // namespace kopix::io
