#include "io/source.hpp"

#include <algorithm>
#include <utility>

#include "io/failure.hpp"
#include "io/file/buffer.hpp"
#include "io/location.hpp"
#include "io/series.hpp"

namespace kopix::cli {
namespace {

template <class Read>
void blaming(const Source& source, std::int64_t frame, const Read& read) {
  try {
    read();
  } catch (const Failure& failure) {
    source.require_unchanged();
    if (source.reader->contents().shape.frames == 1) throw;
    throw Failure(text(failure.what(), " (in frame ", source.first_frame + frame, ')'));
  }
}

}  // namespace

void Source::read(std::int64_t first, std::span<std::byte> frames) const {
  try {
    reader->read(first_frame + first, frames);
  } catch (const Failure&) {
    // Reading them again one by one finds the frame.
    for (std::int64_t frame = first; frame < first + std::ssize(frames) / contents.frame_bytes(); ++frame)
      blaming(*this, frame, [&] { reader->read(first_frame + frame, frames.first(contents.frame_bytes())); });
    throw;
  }
}

void Source::read(std::int64_t first, const IndexRange& band, std::span<std::byte> bands) const {
  if (band.count == contents.frame_elements()) return read(first, bands);
  const std::int64_t size = size_of(contents.type);
  const std::int64_t band_bytes = band.count * size;
  const IndexRange frames{first, std::ssize(bands) / band_bytes};
  const auto band_of = [&](std::int64_t frame) {
    return bands.subspan((frame - first) * band_bytes, band_bytes);
  };
  if (reads_directly(band)) {
    for (std::int64_t frame = first; frame < frames.end(); ++frame) {
      blaming(*this, frame, [&] {
        reader->read_rows(first_frame + frame, band.first / contents.row_elements(), band_of(frame));
      });
    }
    return;
  }
  const std::int64_t at_once = items_per_piece(contents.frame_bytes(), frames.count);
  const Buffer whole(path, at_once * contents.frame_bytes());
  frames.for_each_piece(at_once, [&](const IndexRange& some) {
    read(some.first, whole.first(some.count * contents.frame_bytes()));
    for (std::int64_t frame = 0; frame < some.count; ++frame) {
      std::copy_n(whole.data() + frame * contents.frame_bytes() + band.first * size, band_bytes,
                  band_of(some.first + frame).data());
    }
  });
}

bool Source::reads(const Path& file) const {
  return std::ranges::any_of(
      *stamps, [other = FileStamp(file)](const FileStamp& own) { return own.is_same_file(other); });
}

void Source::require_unchanged() const {
  for (const FileStamp& stamp : *stamps) stamp.require_unchanged();
}

bool Source::reads_directly(const IndexRange& band) const {
  // A disk reads no less at a time.
  constexpr std::int64_t page_bytes = 4096;
  // Opening a file takes about as long as reading this.
  constexpr std::int64_t opening_bytes = 1 << 20;
  const std::int64_t least =
      std::max(page_bytes, (std::ssize(files) - 1) * opening_bytes / contents.shape.frames);
  const std::int64_t row = contents.row_elements();
  return band.count == contents.frame_elements() ||
         (contents.has_plain_rows && band.first % row == 0 && band.count % row == 0 &&
          band.count * size_of(contents.type) >= least);
}

Source open_source(const Path& name, const ReadOptions& given, const OptionsFor& options_for) {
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
  return {.path = name,
          .format = &format,
          .reader = reader,
          .files = location.files,
          .stamps = std::make_shared<const std::vector<FileStamp>>(std::move(stamps)),
          .is_pattern = location.is_pattern,
          .contents = std::move(contents)};
}

Source open_input(const Path& path, const ReadOptions& options) {
  Source source = open_source(path, options, [options](const Format& format, const Path& file) {
    if (format.name != "raw" && (!options.raw_extents.empty() || options.raw_type)) {
      fail<UsageError>(file, "--shape and --input-type are for raw files; ", format.name,
                       " files state their own");
    }
    return options;
  });
  const Shape shape = source.contents.shape;
  const auto lacks = [&](char axis) { return options.axes.find(axis) == std::string::npos; };
  if (!options.axes.empty() &&
      ((lacks('n') && shape.frames > std::ssize(source.files)) || (lacks('c') && shape.channels > 1))) {
    fail<UsageError>(path, "states its own axes, which --axes ", options.axes, " contradicts: ", shape.frames,
                     " frames of ", frame_size(shape));
  }
  return source;
}

}  // namespace kopix::cli
