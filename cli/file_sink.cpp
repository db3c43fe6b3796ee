#include "cli/file_sink.hpp"

#include <string>

#include "common/buffer.hpp"

namespace kopix::cli {

FileSink::FileSink(const job::Ranks& ranks, const io::Output& target, const Contents& contents)
    : m_ranks(ranks), m_target(target), m_contents(contents) {
  open();
}

void FileSink::open() {
  io::OpenArray array;
  if (m_ranks.is_first()) {
    m_writer = m_target.open(m_contents);
    array = m_writer->open_array().value_or(array);
    if (!m_target.is_array() && !m_ranks.is_alone()) array.file = make_interim();
  }
  m_offset = std::stoll(m_ranks.broadcast(std::to_string(array.offset)));
  const Path file = m_ranks.broadcast(array.file);
  if (!file.empty()) m_array.emplace(m_target.file, file);
}

Path FileSink::make_interim() {
  return m_interim.emplace(m_target).unfinished();
}

void FileSink::keep_only(const std::vector<std::int64_t>& frames) {
  m_contents.shape.frames = std::ssize(frames);
  m_contents.changes.frames.reset();
  m_contents.changes.listed_frames = std::make_shared<const std::vector<std::int64_t>>(frames);
  open();
}

void FileSink::write(std::int64_t first, std::span<const std::byte> elements) {
  if (!m_array && std::ssize(elements) < m_contents.frame_bytes())
    m_array.emplace(m_target.file, make_interim());
  if (!m_array) return m_writer->append(elements);
  m_array->write(m_offset + first * size_of(m_contents.type), elements);
}

void FileSink::finish() {
  if (m_array && !m_ranks.is_first()) m_array->flush();
  m_array.reset();
  m_ranks.wait();
  if (m_interim) append_array(m_interim->unfinished());
  if (m_writer) m_writer->finish();
}

void FileSink::append_array(const Path& file) {
  // Opened anew, since a network file system may show others' writes only then.
  const WorkFile array(m_target.file, file);
  const std::int64_t frame_bytes = m_contents.frame_bytes();
  const std::int64_t at_once = items_per_piece(frame_bytes, m_contents.shape.frames);
  const Buffer buffer(m_target.file, at_once * frame_bytes);
  IndexRange{0, m_contents.shape.frames}.for_each_piece(at_once, [&](const IndexRange& some) {
    const std::span<std::byte> frames = buffer.first(some.count * frame_bytes);
    array.read(some.first * frame_bytes, frames);
    m_writer->append(frames);
  });
}

}  // namespace kopix::cli
