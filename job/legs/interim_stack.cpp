#include "job/legs/interim_stack.hpp"

#include <algorithm>
#include <utility>

namespace kopix::job {

InterimStack::InterimStack(Path input, const Contents& contents, const Resources& resources)
    : m_input(std::move(input)),
      m_contents{
          .shape = contents.shape, .type = contents.type, .alpha = contents.alpha, .has_plain_rows = true},
      m_resources(resources) {}

void InterimStack::open(bool in_memory, Sink& output) {
  if (!m_resources.ranks.is_alone()) {
    const SharedFile& shared = m_shared.emplace(output.make_shared_file());
    m_file.emplace(shared.output, shared.file);
  } else if (in_memory) {
    m_memory = Buffer(m_input, bytes());
  } else {
    m_file.emplace(m_input, bytes());
  }
}

void InterimStack::publish() {
  if (!m_shared || !m_file) return;
  m_file->flush();
  m_resources.ranks.wait();
  // A network file system may show others' writes only in a file that is opened anew.
  m_file.emplace(m_shared->output, m_shared->file);
}

void InterimStack::write(std::int64_t first, std::span<const std::byte> elements) {
  Workers& workers = *m_resources.workers;
  const Timer timer(workers.timings(), Activity::writing);
  const std::int64_t offset = first * size_of(m_contents.type);
  if (m_file && !m_file->gains_from_threads()) return m_file->write(offset, elements);
  workers.for_each_piece(std::ssize(elements), 1, [&](const IndexRange& some) {
    const std::span<const std::byte> piece = elements.subspan(some.first, some.count);
    if (m_file) return m_file->write(offset + some.first, piece);
    std::ranges::copy(piece, m_memory.data() + offset + some.first);
  });
}

void InterimStack::read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) {
  const std::int64_t offset = m_contents.element_at(frame, first_row) * size_of(m_contents.type);
  m_resources.workers->for_each_piece(std::ssize(rows), 1, [&](const IndexRange& some) {
    if (m_file) return m_file->read(offset + some.first, rows.subspan(some.first, some.count));
    std::copy_n(m_memory.data() + offset + some.first, some.count, rows.data() + some.first);
  });
}

}  // namespace kopix::job
