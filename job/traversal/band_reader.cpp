#include "job/traversal/band_reader.hpp"

#include <algorithm>

#include "common/buffer.hpp"

namespace kopix::job {

bool Bands::are_read_directly(const Source& input) const {
  return input.reads_directly({elements.first, length});
}

BandReader::BandReader(const Source& input, const Bands& bands, bool sort, Progress& progress)
    : m_input(input), m_bands(bands) {
  if (!sort) return;
  const std::int64_t frames = input.contents.shape.frames;
  const std::int64_t size = size_of(input.contents.type);
  const std::int64_t own_bytes = bands.elements.count * size;
  const WorkFile& sorted = m_sorted.emplace(input.path, frames * own_bytes);
  const std::int64_t at_once = items_per_piece(own_bytes, frames);
  const Buffer own(input.path, at_once * own_bytes);
  const Buffer piece(input.path, at_once * bands.length * size);
  IndexRange{0, frames}.for_each_piece(at_once, [&](const IndexRange& some) {
    input.read(some.first, bands.elements, own.first(some.count * own_bytes));
    bands.elements.for_each_piece(bands.length, [&](const IndexRange& band) {
      const std::int64_t band_bytes = band.count * size;
      for (std::int64_t frame = 0; frame < some.count; ++frame) {
        std::copy_n(own.data() + frame * own_bytes + (band.first - bands.elements.first) * size, band_bytes,
                    piece.data() + frame * band_bytes);
      }
      sorted.write(offset_of(band, some.first), piece.first(some.count * band_bytes));
    });
    progress.advance(some.count * own_bytes);
  });
}

void BandReader::read(const IndexRange& band, std::int64_t first_frame, std::span<std::byte> bands) const {
  if (m_sorted) return m_sorted->read(offset_of(band, first_frame), bands);
  m_input.read(first_frame, band, bands);
}

std::int64_t BandReader::offset_of(const IndexRange& band, std::int64_t frame) const {
  const Contents& stack = m_input.contents;
  return ((band.first - m_bands.elements.first) * stack.shape.frames + frame * band.count) *
         size_of(stack.type);
}

}  // namespace kopix::job
