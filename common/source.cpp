#include "common/source.hpp"

#include <algorithm>
#include <optional>

#include "common/buffer.hpp"
#include "common/failure.hpp"

namespace kopix {
namespace {

template <class Read>
void blaming(const Source& source, std::int64_t frame, const Read& read) {
  try {
    read();
  } catch (const Failure& failure) {
    if (source.contents.shape.frames == 1) throw;
    throw Failure(text(failure.what(), " (in frame ", frame, ')'));
  }
}

std::optional<Timer> timer_of(const Source& source) {
  if (source.timings == nullptr) return std::nullopt;
  return std::make_optional<Timer>(*source.timings, Activity::reading);
}

}  // namespace

void Source::read(std::int64_t first, std::span<std::byte> frames) const {
  const std::optional<Timer> timer = timer_of(*this);
  try {
    reader->read(first, frames);
  } catch (const Failure&) {
    // Reading them again one by one finds the frame.
    for (std::int64_t frame = first; frame < first + std::ssize(frames) / contents.frame_bytes(); ++frame)
      blaming(*this, frame, [&] { reader->read(frame, frames.first(contents.frame_bytes())); });
    throw;
  }
}

void Source::read(const Stride& picked, std::span<std::byte> frames) const {
  if (picked.step == 1) return read(picked.first, frames);
  const std::int64_t frame_bytes = contents.frame_bytes();
  for (std::int64_t frame = 0; frame < std::ssize(frames) / frame_bytes; ++frame)
    read(picked.at(frame), frames.subspan(frame * frame_bytes, frame_bytes));
}

void Source::read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) const {
  const std::optional<Timer> timer = timer_of(*this);
  blaming(*this, frame, [&] { reader->read_rows(frame, first_row, rows); });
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
    for (std::int64_t frame = first; frame < frames.end(); ++frame)
      read_rows(frame, band.first / contents.row_elements(), band_of(frame));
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

bool Source::reads_directly(const IndexRange& band) const {
  const std::int64_t row = contents.row_elements();
  return band.count == contents.frame_elements() ||
         (contents.has_plain_rows && band.first % row == 0 && band.count % row == 0 &&
          band.count * size_of(contents.type) >= contents.least_read_bytes);
}

}  // namespace kopix
