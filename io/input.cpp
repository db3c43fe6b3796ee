#include "io/input.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "common/failure.hpp"
#include "io/location.hpp"
#include "io/series.hpp"

namespace kopix::io {
namespace {

/// Adapts the options to a file's format.
using OptionsFor = std::function<ReadOptions(const Format&, const Path&)>;

Input open_files(const Path& name, const ReadOptions& given, const OptionsFor& options_for) {
  const Location location = locate_input(name);
  const auto open_as = [options_for, part = location.part](const Format& format, const Path& file) {
    if (!part.empty() && !format.has_parts) {
      fail<UsageError>(file, "a ", format.name, " file has no part :", part,
                       "; only FITS and HDF5 files have parts");
    }
    ReadOptions options = options_for(format, file);
    options.part = part;
    return format.read(file, options);
  };
  const auto open = [open_as, given](const Path& file) { return open_as(input_format(file, given), file); };
  std::vector<FileStamp> stamps(location.files.begin(), location.files.end());
  const Path& first = location.files.front();
  const Format& format = input_format(first, given);
  const std::shared_ptr<Reader> reader =
      location.is_pattern ? read_series(location.files, open) : open_as(format, first);
  Contents contents = reader->contents();
  for (Path& file : std::exchange(contents.linked_files, {})) stamps.emplace_back(std::move(file));
  if (given.no_alpha) contents.alpha.reset();
  return {{name, reader, std::move(contents)},
          &format,
          std::ssize(location.files),
          std::make_shared<const std::vector<FileStamp>>(std::move(stamps)),
          location.is_pattern};
}

}  // namespace

bool Input::reads(const Path& file) const {
  return std::ranges::any_of(
      *stamps, [other = FileStamp(file)](const FileStamp& own) { return own.is_same_file(other); });
}

void Input::require_unchanged() const {
  for (const FileStamp& stamp : *stamps) stamp.require_unchanged();
}

Input open_input(const Path& path, const ReadOptions& options) {
  Input source = open_files(path, options, [options](const Format& format, const Path& file) {
    if (format.name != "raw" && (!options.raw_extents.empty() || options.raw_type)) {
      fail<UsageError>(file, "--shape and --input-type are for raw files; ", format.name,
                       " files state their own");
    }
    return options;
  });
  const Shape shape = source.contents.shape;
  const auto lacks = [&](char axis) { return options.axes.find(axis) == std::string::npos; };
  if (!options.axes.empty() &&
      ((lacks('n') && shape.frames > source.file_count) || (lacks('c') && shape.channels > 1))) {
    fail<UsageError>(path, "states its own axes, which --axes ", options.axes, " contradicts: ", shape.frames,
                     " frames of ", frame_size(shape));
  }
  return source;
}

Input open_like(const Path& path, const Contents& input, const ReadOptions& options, const Shape& shape) {
  return open_files(path, options, [=](const Format& format, const Path& /*file*/) {
    ReadOptions adapted = options;
    adapted.like = input;
    // A raw file cannot say which way it lies, so it keeps the input's shape, and is refused if that differs.
    if (format.name != "raw") adapted.like->shape = shape;
    return adapted;
  });
}

}  // namespace kopix::io
