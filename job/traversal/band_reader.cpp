#include "job/traversal/band_reader.hpp"

#include <algorithm>

#include "common/buffer.hpp"

namespace kopix::job {
namespace {

/// Whole chunks, unless a row of them is too much to hold. Then the reader keeps what it has unpacked.
std::int64_t rows_together(const Contents& input) {
  if (!input.has_rows()) return input.shape.rows;
  const std::int64_t row_bytes = input.frame_bytes() / input.shape.rows;
  return std::max<std::int64_t>(std::min(input.packed_rows, best_block_bytes / row_bytes), 1);
}

/// A rank holds the part that it reads, the same in pieces for the others, and what it gets. That may be a
/// whole part from each, if parts are some rows of a frame.
std::int64_t parts_held(const Contents& input, const Ranks& ranks) {
  if (ranks.is_alone()) return 1;
  return 2 + (input.has_rows() ? ranks.count() : 1);
}

}  // namespace

bool Bands::are_read_directly(const Source& input) const {
  return input.reads_directly({elements.first, length});
}

BandReading reading_for(const Source& input, const Bands& bands, const Ranks& ranks) {
  // With few bands, reading whole frames for each costs less than a copy. With more, the time would grow as
  // the square of the stack's length.
  constexpr std::int64_t most_readings = 3;
  const Contents& stack = input.contents;
  const auto on_all_ranks = [&](bool holds) { return ranks.least(holds ? 1 : 0) == 1; };
  const bool is_small = items_per_piece(stack.frame_bytes(), 2) == 2;
  const bool may_be_cut = !stack.is_packed() && bands.elements.count <= most_readings * bands.length &&
                          (is_small || !stack.has_rows());
  if (on_all_ranks(bands.elements.count == 0 || bands.are_read_directly(input) || may_be_cut))
    return BandReading::from_input;
  return on_all_ranks(stack.packed_frames == 1 && bands.elements.count == bands.length)
             ? BandReading::in_turns
             : BandReading::sorted;
}

std::int64_t cutting_bytes(const Contents& input, const Ranks& ranks) {
  return (parts_held(input, ranks) + 1) * rows_together(input) * (input.frame_bytes() / input.shape.rows);
}

BandReader::BandReader(const Source& input, const Bands& bands, BandReading reading,
                       std::int64_t block_frames, const Resources& resources, Progress& progress)
    : m_input(input), m_resources(resources), m_bands(bands) {
  if (reading == BandReading::sorted) sort(progress);
  if (reading == BandReading::in_turns)
    m_turns.emplace(input, resources,
                    pieces_for(block_frames, resources.ranks.count()) * input.contents.frame_bytes());
}

void BandReader::sort(Progress& progress) {
  const Contents& stack = m_input.contents;
  const Ranks& ranks = m_resources.ranks;
  const std::int64_t row_bytes = stack.frame_bytes() / stack.shape.rows;
  const std::int64_t held = parts_held(stack, ranks);
  const std::int64_t useful =
      std::max(m_resources.busy_frames(stack) * stack.frame_bytes(), best_block_bytes);
  const std::int64_t most_bytes = ranks.least(
      std::min(std::max(m_resources.workers->spare_bytes(), best_block_bytes / 4) / held, useful));
  const std::int64_t together = rows_together(stack);
  const std::int64_t rows =
      std::min(std::max<std::int64_t>(most_bytes / row_bytes / together, 1) * together, stack.shape.rows);
  const std::int64_t longest_share = ranks.share_of(stack.shape.frames, 0).count;
  const std::int64_t frames = std::clamp<std::int64_t>(most_bytes / stack.frame_bytes(), 1, longest_share);
  const RowExchange exchange(m_input, m_resources, frames * rows * row_bytes);
  const std::int64_t own_rows = std::min(ranks.share_of(stack.shape.rows).count, rows);
  const Buffer own(m_input.path, ranks.count() * frames * own_rows * row_bytes);
  const WorkFile& sorted =
      m_sorted.emplace(m_input.path, stack.shape.frames * m_bands.elements.count * size_of(stack.type));
  IndexRange{0, longest_share}.for_each_piece(frames, [&](const IndexRange& of_shares) {
    IndexRange{0, stack.shape.rows}.for_each_piece(rows, [&](const IndexRange& some_rows) {
      const auto part_of = [&](int rank) {
        const IndexRange share = ranks.share_of(stack.shape.frames, rank);
        return Part{share.within({share.first + of_shares.first, of_shares.count}), some_rows};
      };
      exchange.read(part_of, own.all());
      std::int64_t done = 0;
      for (int rank = 0; rank < ranks.count(); ++rank) {
        const Part part = exchange.own_of(part_of(rank));
        store(part, own.all().subspan(done, exchange.bytes_of(part)), sorted);
        done += exchange.bytes_of(part);
      }
      progress.advance(done);
    });
  });
}

void BandReader::store(const Part& part, std::span<const std::byte> rows, const WorkFile& sorted) const {
  if (rows.empty()) return;
  const Contents& stack = m_input.contents;
  const std::int64_t size = size_of(stack.type);
  const IndexRange held{part.rows.first * stack.row_elements(), part.rows.count * stack.row_elements()};
  const std::int64_t first_band = (held.first - m_bands.elements.first) / m_bands.length;
  const std::int64_t bands = pieces_for(held.end() - m_bands.elements.first, m_bands.length) - first_band;
  // Short bands of several frames are gathered, so that each takes one write.
  const std::int64_t at_once = items_per_piece(m_bands.length * size, part.frames.count);
  const std::int64_t lane_bytes = at_once > 1 ? at_once * m_bands.length * size : 0;
  const Timer timer(m_resources.workers->timings(), Activity::reading);
  m_resources.workers->for_each(bands, lane_bytes, [&](std::int64_t index, Lane& lane) {
    const IndexRange band = m_bands.elements.within(
        {m_bands.elements.first + (first_band + index) * m_bands.length, m_bands.length});
    const IndexRange run = band.within(held);
    const auto run_in = [&](std::int64_t frame) {
      return rows.subspan(((frame - part.frames.first) * held.count + run.first - held.first) * size,
                          run.count * size);
    };
    part.frames.for_each_piece(at_once, [&](const IndexRange& some) {
      const std::int64_t offset = offset_of(band, some.first) + (run.first - band.first) * size;
      if (some.count == 1) return sorted.write(offset, run_in(some.first));
      const std::span<std::byte> piece = lane.scratch(0, some.count * run.count * size, m_input.path);
      for (std::int64_t frame = 0; frame < some.count; ++frame)
        std::ranges::copy(run_in(some.first + frame), &piece[frame * run.count * size]);
      sorted.write(offset, piece);
    });
  });
}

void BandReader::read(const IndexRange& band, std::int64_t first_frame, std::span<std::byte> bands) const {
  if (m_sorted) {
    const Timer timer(m_resources.workers->timings(), Activity::reading);
    m_resources.workers->for_each_piece(std::ssize(bands), 1, [&](const IndexRange& bytes) {
      m_sorted->read(offset_of(band, first_frame) + bytes.first, bands.subspan(bytes.first, bytes.count));
    });
  } else if (m_turns) {
    const Contents& stack = m_input.contents;
    const auto part_of = [&, frames = std::ssize(bands) / (band.count * size_of(stack.type))](int rank) {
      const IndexRange share = m_resources.ranks.share_of(frames, rank);
      return Part{{first_frame + share.first, share.count}, {0, stack.shape.rows}};
    };
    m_turns->read(part_of, bands);
  } else {
    m_input.read(first_frame, band, bands);
  }
}

std::int64_t BandReader::offset_of(const IndexRange& band, std::int64_t frame) const {
  const Contents& stack = m_input.contents;
  return ((band.first - m_bands.elements.first) * stack.shape.frames + frame * band.count) *
         size_of(stack.type);
}

}  // namespace kopix::job
