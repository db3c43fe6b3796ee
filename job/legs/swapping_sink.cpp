#include "job/legs/swapping_sink.hpp"

#include <algorithm>

namespace kopix::job {

SwappingSink::SwappingSink(Sink& swapped, const Contents& stack, std::int64_t bytes, const Path& input,
                           Workers& workers)
    : m_swapped(swapped),
      m_shape(stack.shape),
      m_row_bytes(stack.frame_bytes() / stack.shape.rows),
      m_workers(workers),
      m_gathered(input, bytes) {}

std::int64_t SwappingSink::useful_bytes(const Contents& stack) {
  constexpr std::int64_t long_write = 1 << 18;
  return std::min(stack.shape.frames * stack.frame_bytes(),
                  std::max(stack.shape.rows * long_write, best_block_bytes));
}

std::int64_t SwappingSink::capacity(std::int64_t rows) const {
  return std::min(std::ssize(m_gathered.all()) / (rows * m_row_bytes), m_shape.frames);
}

void SwappingSink::write(std::int64_t first, std::span<const std::byte> elements) {
  for (std::int64_t row = first / (m_shape.cols * m_shape.channels); !elements.empty();) {
    const IndexRange rows =
        IndexRange{row % m_shape.rows, std::ssize(elements) / m_row_bytes}.within({0, m_shape.rows});
    take(row / m_shape.rows, rows, elements.first(rows.count * m_row_bytes));
    elements = elements.subspan(rows.count * m_row_bytes);
    row += rows.count;
  }
}

void SwappingSink::take(std::int64_t frame, const IndexRange& rows, std::span<const std::byte> bytes) {
  const std::int64_t pitch = capacity(rows.count);
  if (pitch < 2) return pass_on({{frame, 1}, rows}, bytes, 1);
  if (frame != m_held.frames.end() || rows.first != m_held.rows.first || rows.count != m_held.rows.count ||
      m_held.frames.count == pitch) {
    flush();
    m_held = {{frame, 0}, rows};
  }
  const Timer timer(m_workers.timings(), Activity::writing);
  std::byte* const start = m_gathered.data() + m_held.frames.count++ * m_row_bytes;
  m_workers.for_each_piece(rows.count, m_row_bytes, [&](const IndexRange& some) {
    for (std::int64_t row = some.first; row < some.end(); ++row)
      std::copy_n(&bytes[row * m_row_bytes], m_row_bytes, start + row * pitch * m_row_bytes);
  });
}

void SwappingSink::flush() {
  if (m_held.frames.count > 0) pass_on(m_held, m_gathered.all(), capacity(m_held.rows.count));
  m_held = {};
}

void SwappingSink::pass_on(const Part& part, std::span<const std::byte> runs, std::int64_t pitch) {
  // Whole frames of the swapped stack follow each other there too.
  const std::int64_t at_once = part.frames.count == m_shape.frames ? part.rows.count : 1;
  part.rows.for_each_piece(at_once, [&](const IndexRange& rows) {
    m_swapped.write((rows.first * m_shape.frames + part.frames.first) * m_shape.cols * m_shape.channels,
                    runs.subspan((rows.first - part.rows.first) * pitch * m_row_bytes,
                                 rows.count * part.frames.count * m_row_bytes));
  });
}

}  // namespace kopix::job
