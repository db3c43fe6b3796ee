#include <future>
#include <utility>

#include "common/buffer.hpp"
#include "job/progress.hpp"
#include "job/traversal/traversals.hpp"

namespace kopix::job {

// It writes one block while it reads the next.
void copy_frames(const Source& input, const Resources& resources, Sink& output) {
  const std::int64_t frame_bytes = input.contents.frame_bytes();
  const IndexRange share = resources.ranks.share_of(input.contents.shape.frames);
  const Blocks blocks =
      resources.memory.blocks(input.path, share.count, frame_bytes, [&](const Blocks& tried) {
        return (tried.overlap ? 2 : 1) * tried.frames * frame_bytes + input.contents.reader_bytes;
      });
  Buffer next(input.path, blocks.frames * frame_bytes);
  Buffer last(input.path, blocks.overlap ? blocks.frames * frame_bytes : 0);
  Progress progress(resources, share.count * frame_bytes);
  std::future<void> writing;
  share.for_each_piece(blocks.frames, [&](const IndexRange& block) {
    const std::span<std::byte> frames = next.first(block.count * frame_bytes);
    input.read(block.first, frames);
    if (writing.valid()) writing.get();
    const auto write = [&, frames, block] {
      output.write(input.contents.element_at(block.first, 0), frames);
    };
    if (blocks.overlap) {
      writing = std::async(std::launch::async, write);
      std::swap(next, last);
    } else {
      write();
    }
    progress.advance(std::ssize(frames));
  });
  if (writing.valid()) writing.get();
}

}  // namespace kopix::job
