#include "io/file/layers.hpp"

#include <algorithm>
#include <utility>

#include "common/index_range.hpp"
#include "io/chunk_grid.hpp"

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

Layers::Layers(Path path, Extents extents, const Extents& chunk, std::int64_t sample_bytes, Fetch fetch,
               Workers& workers, std::int64_t task_bytes, int frame_axes)
    : m_path(std::move(path)),
      m_extents(std::move(extents)),
      m_chunk(whole_chunks_within(1, chunk, m_extents)),
      m_frame_axes(frame_axes),
      m_sample_bytes(sample_bytes),
      m_fetch(std::move(fetch)),
      m_workers(workers),
      m_task_bytes(task_bytes) {}

void Layers::plan(std::int64_t most_bytes) {
  m_piece = whole_chunks_within(most_bytes / m_sample_bytes, m_chunk, m_extents);
  m_layer = m_extents;
  m_layer[0] = m_piece[0];
  if (m_frame_axes == 2 && m_piece[0] == 1) m_layer[1] = m_piece[1];
}

void Layers::read(std::int64_t first, std::span<std::byte> frames) {
  if (m_buffer.data() == nullptr) {
    // Only now is it known what the job leaves over.
    plan(0);
    const std::int64_t useful = std::max(bytes_of(m_layer), m_workers.threads() * m_task_bytes);
    plan(std::max(std::min(useful, m_workers.spare_bytes()), least_piece_bytes));
    m_buffer = Buffer(m_path, bytes_of(m_piece));
  }
  while (!frames.empty()) {
    const Box layer = layer_of(first);
    if (m_held != first_frame_of(layer)) unpack(layer);
    const std::int64_t skipped_bytes = (first - first_frame_of(layer)) * frame_bytes();
    const std::int64_t left_bytes = elements_in(layer.counts) * m_sample_bytes - skipped_bytes;
    const std::int64_t count = std::min(left_bytes, std::ssize(frames)) / frame_bytes();
    if (m_file) {
      for (const Box& wanted : frames_of(m_extents, m_frame_axes, first, count))
        read_back(layer, wanted, frames.data() + (first_frame_of(wanted) - first) * frame_bytes());
    } else {
      m_workers.for_each_piece(count * frame_bytes(), 1, [&](const IndexRange& some) {
        std::copy_n(m_buffer.data() + skipped_bytes + some.first, some.count, frames.data() + some.first);
      });
    }
    first += count;
    frames = frames.subspan(count * frame_bytes());
  }
  // A job's darks and flats stay open, and must leave the spare memory to its input.
  if (first * frame_bytes() == bytes_of(m_extents) && std::ssize(m_buffer.all()) > bytes()) {
    m_buffer = Buffer();
    m_file.reset();
    m_held.reset();
  }
}

std::int64_t Layers::frame_bytes() const {
  return elements_in({m_extents.begin() + m_frame_axes, m_extents.end()}) * m_sample_bytes;
}

std::int64_t Layers::first_frame_of(const Box& box) const {
  return m_frame_axes == 2 ? box.starts[0] * m_extents[1] + box.starts[1] : box.starts[0];
}

Box Layers::layer_of(std::int64_t frame) const {
  Box layer = frames_of(m_extents, m_frame_axes, frame, 1).front();
  for (int axis = 0; axis < m_frame_axes; ++axis) {
    layer.starts[axis] -= layer.starts[axis] % m_layer[axis];
    layer.counts[axis] = std::min(m_layer[axis], m_extents[axis] - layer.starts[axis]);
  }
  return layer;
}

void Layers::for_each_piece(const Box& layer,
                            const std::function<void(const Box&, std::int64_t)>& visit) const {
  Box piece = layer;
  Extents place(m_extents.size());
  std::int64_t offset = 0;
  for (bool more = true; more; more = advance(place, place.size(), m_piece, layer.counts)) {
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      piece.starts[axis] = layer.starts[axis] + place[axis];
      piece.counts[axis] = std::min(m_piece[axis], layer.counts[axis] - place[axis]);
    }
    visit(piece, offset);
    offset += elements_in(piece.counts) * m_sample_bytes;
  }
}

void Layers::unpack(const Box& layer) {
  m_held.reset();
  if (m_layer != m_piece && !m_file) m_file.emplace(m_path, bytes_of(m_layer));
  for_each_piece(layer, [&](const Box& piece, std::int64_t offset) {
    const std::span<std::byte> samples = m_buffer.first(elements_in(piece.counts) * m_sample_bytes);
    m_fetch(piece, samples);
    if (m_file) m_file->write(offset, samples);
  });
  m_held = first_frame_of(layer);
}

void Layers::read_back(const Box& layer, const Box& wanted, std::byte* frames) {
  // The wanted frames follow one another, so those that a piece has are one run of its bytes.
  for_each_piece(layer, [&](Box piece, std::int64_t offset) {
    std::int64_t step_bytes = elements_in(piece.counts) * m_sample_bytes;
    for (int axis = 0; axis < m_frame_axes; ++axis) {
      const std::int64_t start = std::max(piece.starts[axis], wanted.starts[axis]);
      const std::int64_t end =
          std::min(piece.starts[axis] + piece.counts[axis], wanted.starts[axis] + wanted.counts[axis]);
      if (end <= start) return;
      step_bytes /= piece.counts[axis];
      offset += (start - piece.starts[axis]) * step_bytes;
      piece.starts[axis] = start;
      piece.counts[axis] = end - start;
    }
    m_file->read(offset, m_buffer.first(elements_in(piece.counts) * m_sample_bytes));
    copy_common(piece, m_buffer.data(), wanted, frames, m_sample_bytes);
  });
}

}  // namespace kopix::io
