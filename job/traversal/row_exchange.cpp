#include "job/traversal/row_exchange.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace kopix::job {

RowExchange::RowExchange(const Source& input, const Resources& resources, std::int64_t part_bytes)
    : m_input(input),
      m_resources(resources),
      m_row_bytes(input.contents.frame_bytes() / input.contents.shape.rows),
      m_read(input.path, resources.ranks.is_alone() ? 0 : part_bytes),
      m_sent(input.path, resources.ranks.is_alone() ? 0 : part_bytes) {}

Part RowExchange::share_of(const Part& part, int rank) const {
  return {part.frames, part.rows.within(m_resources.ranks.share_of(m_input.contents.shape.rows, rank))};
}

void RowExchange::read(const std::function<Part(int)>& part_of, std::span<std::byte> own) const {
  const Ranks& ranks = m_resources.ranks;
  const Part part = part_of(ranks.rank());
  const std::span<std::byte> pixels = (ranks.is_alone() ? own : m_read.all()).first(bytes_of(part));
  if (!pixels.empty()) {
    part.rows.count == m_input.contents.shape.rows
        ? m_input.read(part.frames.first, pixels)
        : m_input.read_rows(part.frames.first, part.rows.first, pixels);
  }
  if (ranks.is_alone()) return;
  const Timer timer(m_resources.workers->timings(), Activity::transferring);
  const auto take = [](std::span<std::byte>& room, std::int64_t bytes) {
    return std::exchange(room, room.subspan(bytes)).first(bytes);
  };
  std::span<std::byte> to_send = m_sent.all();
  std::vector<std::span<std::byte>> sent;
  std::vector<std::span<std::byte>> received;
  for (int rank = 0; rank < ranks.count(); ++rank) {
    received.push_back(take(own, bytes_of(own_of(part_of(rank)))));
    const Part theirs = share_of(part, rank);
    const std::span<std::byte> packed =
        sent.emplace_back(rank == ranks.rank() ? received.back() : take(to_send, bytes_of(theirs)));
    if (packed.empty()) continue;
    const std::int64_t run_bytes = theirs.rows.count * m_row_bytes;
    m_resources.workers->for_each_piece(part.frames.count, run_bytes, [&](const IndexRange& frames) {
      for (std::int64_t frame = frames.first; frame < frames.end(); ++frame) {
        std::copy_n(&pixels[(frame * part.rows.count + theirs.rows.first - part.rows.first) * m_row_bytes],
                    run_bytes, &packed[frame * run_bytes]);
      }
    });
  }
  ranks.exchange(sent, received);
}

}  // namespace kopix::job
