#include "cli/files/file_sink.hpp"

#include <string>
#include <system_error>
#include <utility>

#include "common/buffer.hpp"

namespace kopix::cli {
namespace {

/// The free space may grow meanwhile, or hold more than it says, so only a hopeless size is refused.
void require_room(const Path& file, std::int64_t bytes) {
  std::error_code unknown;
  const std::uintmax_t capacity = space(absolute(io::target_of(file)).parent_path(), unknown).capacity;
  if (!unknown && capacity > 0 && std::cmp_greater(bytes, capacity))
    fail(file, "cannot write it: its ", bytes, " bytes are more than its whole file system holds");
}

}  // namespace

FileSink::FileSink(const job::Ranks& ranks, const io::Output& target, const Contents& contents)
    : m_ranks(ranks), m_target(target), m_contents(contents) {
  if (target.compression == io::Compression::none)
    require_room(target.file, contents.shape.frames * contents.frame_bytes());
  open();
}

void FileSink::open() {
  io::OpenArray array;
  if (m_ranks.is_first()) {
    m_writer = m_target.open(m_contents);
    array = m_writer->open_array().value_or(array);
    if (array.file.empty() && !m_ranks.is_alone()) array.file = make_interim();
  }
  m_offset = std::stoll(m_ranks.broadcast(std::to_string(array.offset)));
  const Path file = m_ranks.broadcast(array.file);
  m_array.reset();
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

job::SharedFile FileSink::make_shared_file() {
  const auto owner = m_ranks.is_first() ? std::make_shared<const io::OutputFile>(m_target) : nullptr;
  return {m_target.file, m_ranks.broadcast(owner ? owner->unfinished() : Path()), owner};
}

std::int64_t FileSink::writer_bytes() const {
  if (!m_writer || m_writer->open_array()) return 0;
  // A strip has at least one row, and is held back, copied, prepared and packed.
  return m_writer->held_bytes() + 4 * m_contents.row_elements() * size_of(m_contents.type);
}

void FileSink::write(std::int64_t first, std::span<const std::byte> elements) {
  constexpr std::int64_t least_shared_bytes = 1 << 20;
  Workers& workers = *m_target.workers;
  const Timer timer(workers.timings(), Activity::writing);
  const std::int64_t size = size_of(m_contents.type);
  const std::int64_t count = std::ssize(elements) / size;
  if (!m_array && first == m_appended && count % m_contents.row_elements() == 0) {
    m_appended += count;
    return m_writer->append(elements);
  }
  if (!m_array) m_array.emplace(m_target.file, make_interim());
  const auto write_piece = [&, &array = *m_array](const IndexRange& bytes) {
    array.write(m_offset + first * size + bytes.first, elements.subspan(bytes.first, bytes.count));
  };
  const bool is_shared = count * size >= least_shared_bytes && m_array->gains_from_threads();
  is_shared ? workers.for_each_piece(count * size, 1, write_piece) : write_piece({0, count * size});
}

void FileSink::finish() {
  if (m_array && !m_ranks.is_first()) m_array->flush();
  m_array.reset();
  m_ranks.wait();
  const Timer timer(m_target.workers->timings(), Activity::writing);
  if (m_interim) append_array(m_interim->unfinished());
  if (m_writer) m_writer->finish();
}

void FileSink::append_array(const Path& file) {
  // Opened anew, since a network file system may show others' writes only then.
  const WorkFile array(m_target.file, file);
  const std::int64_t row_bytes = m_contents.row_elements() * size_of(m_contents.type);
  const std::int64_t done = m_appended / m_contents.row_elements();
  const IndexRange rows{done, m_contents.shape.frames * m_contents.shape.rows - done};
  const std::int64_t at_once = items_per_piece(row_bytes, rows.count);
  const Buffer buffer(m_target.file, at_once * row_bytes);
  rows.for_each_piece(at_once, [&](const IndexRange& some) {
    const std::span<std::byte> bytes = buffer.first(some.count * row_bytes);
    array.read(some.first * row_bytes, bytes);
    m_writer->append(bytes);
  });
}

}  // namespace kopix::cli
