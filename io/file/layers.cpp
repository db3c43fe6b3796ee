#include "io/file/layers.hpp"

#include <utility>

#include "io/arrays/chunk_grid.hpp"

namespace kopix::io {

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

void Layers::read(std::int64_t first, std::span<std::byte> frames) {
  if (m_buffer.data() == nullptr) plan(true);
  const std::int64_t frame_bytes = bytes_of({m_extents.begin() + m_frame_axes, m_extents.end()});
  const std::int64_t count = std::ssize(frames) / frame_bytes;
  for (const Box& box : frames_of(m_extents, m_frame_axes, first, count)) {
    read_box(box, frames);
    frames = frames.subspan(bytes_of(box.counts));
  }
  // A job's darks and flats stay open, and must leave the spare memory to its input.
  if ((first + count) * frame_bytes == bytes_of(m_extents) && std::ssize(m_buffer.all()) > bytes())
    m_buffer = Buffer();
}

void Layers::read_rows(const Box& box, std::size_t row_axis, std::span<std::byte> rows) {
  const Extents frame(box.starts.begin(), box.starts.begin() + row_axis);
  const bool is_same_frame = std::exchange(m_frame_start, frame) == frame;
  const auto is_edge = [&](std::int64_t row) {
    return row % m_chunk[row_axis] == 0 || row == m_extents[row_axis];
  };
  const bool has_whole_chunks =
      is_edge(box.starts[row_axis]) && is_edge(box.starts[row_axis] + box.counts[row_axis]);
  // A crop reads each frame once, and gains nothing from what is kept.
  const bool is_worth_keeping = is_same_frame && !has_whole_chunks &&
                                bytes_of(m_chunk) <= std::max(m_workers.spare_bytes(), least_piece_bytes);
  if (!spans_frames() && !is_worth_keeping) return m_fetch(box, rows);
  if (m_buffer.data() == nullptr) plan(false);
  read_box(box, rows);
}

void Layers::plan(bool for_whole_frames) {
  const std::int64_t layer_bytes = bytes_of(layer_for(m_chunk));
  const std::int64_t busy_bytes = m_workers.threads() * m_task_bytes;
  const std::int64_t useful =
      for_whole_frames ? std::max(layer_bytes, busy_bytes) : std::min(layer_bytes, busy_bytes);
  const std::int64_t most_bytes = std::max(std::min(useful, m_workers.spare_bytes()), least_piece_bytes);
  m_piece = whole_chunks_within(most_bytes / m_sample_bytes, m_chunk, m_extents);
  m_layer = layer_for(m_piece);
  m_buffer = Buffer(m_path, bytes_of(m_piece));
  m_held.reset();
  m_stored.clear();
}

Extents Layers::layer_for(const Extents& piece) const {
  Extents layer = m_extents;
  for (int axis = 0; axis < m_frame_axes && (axis == 0 || piece[axis - 1] == 1); ++axis)
    layer[axis] = piece[axis];
  return layer;
}

void Layers::read_box(const Box& wanted, std::span<std::byte> samples) {
  const ChunkGrid pieces(wanted, m_piece);
  for (std::int64_t index = 0; index < pieces.count(); ++index) {
    const Box piece = intersection(pieces.chunk(index), {Extents(m_extents.size()), m_extents});
    const Box part = intersection(piece, wanted);
    const Box loaded = load(piece, part);
    const std::optional<std::int64_t> from = run_in(loaded, part);
    const std::optional<std::int64_t> to = run_in(wanted, part);
    if (!from || !to) {
      copy_common(loaded, m_buffer.data(), wanted, samples.data(), m_sample_bytes);
      continue;
    }
    m_workers.for_each_piece(bytes_of(part.counts), 1, [&](const IndexRange& some) {
      std::copy_n(m_buffer.data() + *from * m_sample_bytes + some.first, some.count,
                  &samples[*to * m_sample_bytes + some.first]);
    });
  }
}

Box Layers::load(const Box& piece, const Box& wanted) {
  if (m_held && m_held->starts == piece.starts) return piece;
  const Extents layer_start = ChunkGrid(piece, m_layer).chunk(0).starts;
  if (std::exchange(m_layer_start, layer_start) != layer_start) {
    m_stored.clear();
  } else if (m_held) {
    if (!m_file) m_file.emplace(m_path, bytes_of(m_layer));
    const std::int64_t offset = std::ssize(m_stored) * bytes_of(m_piece);
    m_file->write(offset, m_buffer.first(bytes_of(m_held->counts)));
    m_stored.emplace(m_held->starts, offset);
  }
  m_held.reset();
  const auto stored = m_stored.find(piece.starts);
  if (stored == m_stored.end() || !m_file) {
    m_fetch(piece, m_buffer.first(bytes_of(piece.counts)));
    return m_held.emplace(piece);
  }
  // The shortest run of the piece that holds what is wanted.
  Box run = piece;
  for (std::size_t axis = 0; axis < run.starts.size() && (axis == 0 || run.counts[axis - 1] == 1); ++axis) {
    run.starts[axis] = wanted.starts[axis];
    run.counts[axis] = wanted.counts[axis];
  }
  m_file->read(stored->second + run_in(piece, run).value_or(0) * m_sample_bytes,
               m_buffer.first(bytes_of(run.counts)));
  return run;
}

}  // namespace kopix::io
