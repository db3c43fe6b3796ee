#include <algorithm>
#include <future>
#include <utility>

#include "common/buffer.hpp"
#include "job/progress.hpp"
#include "job/row_reading.hpp"
#include "job/traversal/read_ahead.hpp"
#include "job/traversal/traversals.hpp"

namespace kopix::job {
namespace {

/// Whole frames, or some rows of one.
struct CopyBlocks : Blocks {
  std::int64_t rows = 0;
};

CopyBlocks plan_copy(const Source& input, const Resources& resources, std::int64_t frames,
                     std::int64_t other_bytes) {
  const Budget& memory = resources.memory;
  const Contents& stack = input.contents;
  const std::int64_t row_bytes = stack.frame_bytes() / stack.shape.rows;
  const auto bytes_for = [&](const Blocks& tried, std::int64_t rows) {
    return (tried.overlap ? 2 : 1) * tried.frames * rows * row_bytes + other_bytes;
  };
  CopyBlocks blocks{{}, stack.shape.rows};
  if (stack.has_rows() && bytes_for({}, stack.shape.rows) > memory.stretched()) {
    const std::int64_t least = least_rows_to_read(stack);
    memory.require(input.path, bytes_for({}, least), "even a few rows at a time");
    const std::int64_t room = std::clamp(other_bytes + best_block_bytes, memory.bytes(), memory.stretched());
    const std::int64_t run = std::max<std::int64_t>(stack.packed_rows, 1);
    const std::int64_t best = std::max(
        pieces_for(std::max(best_block_bytes, resources.workers->threads() * stack.task_bytes), row_bytes),
        run);
    blocks.overlap = bytes_for({.overlap = true}, run) <= room;
    const std::int64_t rows = most_that_fit(std::min(best, stack.shape.rows), [&](std::int64_t tried) {
      return bytes_for(blocks, tried) <= room;
    });
    blocks.rows = rows > run ? rows / run * run : std::max(rows, least);
  } else {
    blocks = {memory.blocks(input.path, frames, stack.frame_bytes(), block_frames_for(stack, resources),
                            [&](const Blocks& tried) { return bytes_for(tried, stack.shape.rows); }),
              stack.shape.rows};
  }
  resources.leave_rest_to_workers(bytes_for(blocks, blocks.rows));
  return blocks;
}

/// It writes one block while it reads the next.
void copy_frames(const Source& input, const Resources& resources, Sink& output) {
  const Contents& stack = input.contents;
  const std::int64_t row_bytes = stack.frame_bytes() / stack.shape.rows;
  const IndexRange share = resources.ranks.share_of(stack.shape.frames);
  const CopyBlocks blocks =
      plan_copy(input, resources, share.count, stack.reader_bytes + output.writer_bytes());
  const std::int64_t block_bytes = blocks.frames * blocks.rows * row_bytes;
  Buffer next(input.path, block_bytes);
  Buffer last(input.path, blocks.overlap ? block_bytes : 0);
  Progress progress(resources, share.count * stack.frame_bytes());
  const Source ahead = reading_ahead(input, {share.first}, share.count, resources);
  std::future<void> writing;
  share.for_each_piece(blocks.frames, [&](const IndexRange& frames) {
    IndexRange{0, stack.shape.rows}.for_each_piece(blocks.rows, [&](const IndexRange& rows) {
      const std::span<std::byte> pixels = next.first(frames.count * rows.count * row_bytes);
      rows.count == stack.shape.rows ? ahead.read(frames.first, pixels)
                                     : input.read_rows(frames.first, rows.first, pixels);
      if (writing.valid()) writing.get();
      const auto write = [&output, pixels, first = stack.element_at(frames.first, rows.first)] {
        output.write(first, pixels);
      };
      if (blocks.overlap) {
        writing = std::async(std::launch::async, write);
        std::swap(next, last);
      } else {
        write();
      }
      progress.advance(std::ssize(pixels));
    });
  });
  if (writing.valid()) writing.get();
}

}  // namespace

Traversal by_copying() {
  return {[](const Job& job, const Resources& resources, Sink* output) {
            const Contents& stack = job.input.contents;
            const std::int64_t other_bytes = stack.reader_bytes + output->writer_bytes();
            plan_copy(job.input, resources, 1, other_bytes);
            return stack.frame_bytes() + other_bytes;
          },
          [](const Job& job, const Resources& resources, Sink* output) {
            copy_frames(job.input, resources, *output);
            return std::string();
          }};
}

}  // namespace kopix::job
