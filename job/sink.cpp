#include "job/sink.hpp"

#include <string>

#include "io/file/buffer.hpp"

namespace kopix::cli {

Sink::Sink(const Ranks& ranks, const Output& target, const Contents& contents)
    : m_ranks(ranks), m_path(target.file), m_contents(contents), m_is_array(target.format->is_array) {
  OpenArray array;
  if (ranks.is_first()) {
    m_writer = target.open(contents);
    array = m_writer->open_array().value_or(array);
    if (!m_is_array && !ranks.is_alone()) array.file = m_interim.emplace(m_path).unfinished();
  }
  m_offset = std::stoll(ranks.broadcast(std::to_string(array.offset)));
  const Path file = ranks.broadcast(array.file);
  if (!file.empty()) m_array.emplace(m_path, file);
}

void Sink::write(std::int64_t first, std::span<const std::byte> elements) {
  if (!m_array && std::ssize(elements) < m_contents.frame_bytes())
    m_array.emplace(m_path, m_interim.emplace(m_path).unfinished());
  if (!m_array) return m_writer->append(elements);
  m_array->write(m_offset + first * size_of(m_contents.type), elements);
}

void Sink::finish() {
  if (m_array && !m_ranks.is_first()) m_array->flush();
  m_array.reset();
  m_ranks.wait();
  if (m_interim) append_array(m_interim->unfinished());
  if (m_writer) m_writer->finish();
}

void Sink::append_array(const Path& file) {
  // Opened anew, since a network file system may show others' writes only then.
  const WorkFile array(m_path, file);
  const std::int64_t frame_bytes = m_contents.frame_bytes();
  const std::int64_t at_once = items_per_piece(frame_bytes, m_contents.shape.frames);
  const Buffer buffer(m_path, at_once * frame_bytes);
  IndexRange{0, m_contents.shape.frames}.for_each_piece(at_once, [&](const IndexRange& some) {
    const std::span<std::byte> frames = buffer.first(some.count * frame_bytes);
    array.read(some.first * frame_bytes, frames);
    m_writer->append(frames);
  });
}

}  // namespace kopix::cli
