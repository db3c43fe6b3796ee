#include "io/file/layers.hpp"

#include <algorithm>
#include <utility>

#include "common/index_range.hpp"

namespace kopix::io {
namespace {

/// Counts like an odometer over the first `axes` axes, in `steps`. False when it is back at the start.
bool advance(Extents& place, std::size_t axes, const Extents& steps, const Extents& ends) {
  for (std::size_t axis = axes; axis-- > 0;) {
    place[axis] += steps[axis];
    if (place[axis] < ends[axis]) return true;
    place[axis] = 0;
  }
  return false;
}

}  // namespace

Layers::Layers(Path path, Extents extents, const Extents& chunk, std::int64_t sample_bytes, Fetch fetch)
    : m_path(std::move(path)),
      m_extents(std::move(extents)),
      m_piece(m_extents),
      m_sample_bytes(sample_bytes),
      m_fetch(std::move(fetch)) {
  for (std::size_t axis = 0; axis < m_extents.size(); ++axis)
    m_piece[axis] = std::min(chunk[axis], m_extents[axis]);
  for (std::size_t axis = m_extents.size(); axis-- > 0;) {
    const std::int64_t chunks = items_per_piece(bytes(), pieces_for(m_extents[axis], m_piece[axis]));
    m_piece[axis] = std::min(m_piece[axis] * chunks, m_extents[axis]);
  }
}

void Layers::read(std::int64_t first, std::span<std::byte> frames) {
  while (!frames.empty()) {
    const std::int64_t skipped = first % m_piece[0];
    const std::int64_t count = std::min(m_piece[0] - skipped, std::ssize(frames) / frame_bytes());
    if (m_held != first - skipped) unpack(first - skipped);
    if (m_file) {
      for_each_piece(first - skipped, [&](Box piece, std::int64_t offset) {
        const std::int64_t slice_bytes = elements_in(piece.counts) / piece.counts[0] * m_sample_bytes;
        m_file->read(offset + skipped * slice_bytes, m_buffer.first(count * slice_bytes));
        piece.counts[0] = count;
        piece.starts[0] = 0;
        scatter(piece, frames.data());
      });
    } else {
      std::copy_n(m_buffer.data() + skipped * frame_bytes(), count * frame_bytes(), frames.data());
    }
    first += count;
    frames = frames.subspan(count * frame_bytes());
  }
}

std::int64_t Layers::frame_bytes() const {
  return elements_in(m_extents) / m_extents[0] * m_sample_bytes;
}

void Layers::for_each_piece(std::int64_t first,
                            const std::function<void(const Box&, std::int64_t)>& visit) const {
  Box piece{.starts = Extents(m_extents.size()), .counts = m_piece};
  piece.starts[0] = first;
  for (std::int64_t offset = 0; piece.starts[0] == first;) {
    for (std::size_t axis = 0; axis < m_extents.size(); ++axis)
      piece.counts[axis] = std::min(m_piece[axis], m_extents[axis] - piece.starts[axis]);
    visit(piece, offset);
    offset += elements_in(piece.counts) * m_sample_bytes;
    if (!advance(piece.starts, m_extents.size(), m_piece, m_extents)) break;
  }
}

void Layers::unpack(std::int64_t first) {
  m_held.reset();
  if (m_buffer.data() == nullptr) m_buffer = Buffer(m_path, bytes());
  const std::int64_t layer_bytes = m_piece[0] * frame_bytes();
  if (layer_bytes > bytes() && !m_file) m_file.emplace(m_path, layer_bytes);
  for_each_piece(first, [&](const Box& piece, std::int64_t offset) {
    const std::span<std::byte> samples = m_buffer.first(elements_in(piece.counts) * m_sample_bytes);
    m_fetch(piece, samples);
    if (m_file) m_file->write(offset, samples);
  });
  m_held = first;
}

void Layers::scatter(const Box& piece, std::byte* frames) const {
  // A run is contiguous on both sides.
  std::size_t run_axis = m_extents.size() - 1;
  std::int64_t unit_bytes = m_sample_bytes;
  while (run_axis > 0 && piece.counts[run_axis] == m_extents[run_axis]) unit_bytes *= m_extents[run_axis--];
  const std::int64_t run_bytes = piece.counts[run_axis] * unit_bytes;
  const Extents ones(m_extents.size(), 1);
  Extents place(m_extents.size());
  const std::byte* run = m_buffer.data();
  for (bool more = true; more; more = advance(place, run_axis, ones, piece.counts), run += run_bytes) {
    std::int64_t units = 0;
    for (std::size_t axis = 0; axis <= run_axis; ++axis)
      units = units * m_extents[axis] + piece.starts[axis] + place[axis];
    std::copy_n(run, run_bytes, frames + units * unit_bytes);
  }
}

}  // namespace kopix::io
