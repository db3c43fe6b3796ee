#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <kopix/image.hpp>
#include <kopix/stream.hpp>

#include "io/file/buffer.hpp"
#include "io/source.hpp"
#include "job/progress.hpp"
#include "job/resources.hpp"
#include "job/sink.hpp"

// Moves blocks of frames between files and the device.

namespace kopix::cli {

using Exec = Kokkos::DefaultExecutionSpace;
using Frames = ImageView<void>;
using HostFrames = ImageView<void, Kokkos::HostSpace>;

inline Shape with_frames(Shape shape, std::int64_t frames) {
  shape.frames = frames;
  return shape;
}

inline HostFrames host_view(const Buffer& buffer, ElementType type, const Shape& shape) {
  return {buffer.data(), type, shape, dense_strides(shape)};
}

inline std::span<std::byte> bytes_of(const HostFrames& gapless) {
  return {static_cast<std::byte*>(gapless.data()),
          static_cast<std::size_t>(gapless.shape().elements() * size_of(gapless.type()))};
}

/// Signed, like all sizes of a job.
inline std::int64_t padded_bytes(ElementType type, const Shape& shape) {
  return static_cast<std::int64_t>(image_bytes(type, shape));
}

/// Memory that stays for the whole run, and the most that is needed beside it for a while.
struct Footprint {
  std::int64_t kept = 0;
  std::int64_t passing = 0;

  Footprint& operator+=(const Footprint& other) {
    kept += other.kept;
    passing = std::max(passing, other.passing);
    return *this;
  }
  [[nodiscard]] std::int64_t peak() const { return kept + passing; }
};

/// The result is left empty if no pixels come back.
inline StreamOptions stream_options(const Blocks& blocks, const Contents& input,
                                    const Contents& result = {}) {
  return {.input = {input.type, with_frames(input.shape, blocks.frames)},
          .output = {result.type, with_frames(result.shape, blocks.frames)},
          .overlap = blocks.overlap};
}

/// With what the reader takes.
inline std::int64_t stream_bytes(const Blocks& blocks, const Contents& input, const Contents& result = {}) {
  return static_cast<std::int64_t>(StreamPlan<Exec>::workspace_bytes(stream_options(blocks, input, result))) +
         input.reader_bytes;
}

/// Calls work(frames, result, number of the first frame) for each block of this rank's share of the input,
/// and writes the results, if there is an output.
inline void stream_share(const Exec& exec, const Resources& resources, const Source& input,
                         const Blocks& blocks, const StreamPlan<Exec>::Work& work, Sink* output = nullptr) {
  const IndexRange share = resources.ranks.share_of(input.contents.shape.frames);
  const StreamPlan<Exec> plan(
      exec, stream_options(blocks, input.contents, output != nullptr ? output->contents() : Contents()));
  Progress progress(resources, share.count * input.contents.frame_bytes());
  const HostStage write = [&](const HostFrames& block, std::int64_t first) {
    output->write(output->contents().element_at(share.first + first, 0), bytes_of(block));
  };
  stream(
      exec, share.count,
      [&](const HostFrames& block, std::int64_t first) { input.read(share.first + first, bytes_of(block)); },
      [&](const Frames& frames, const Frames& result, std::int64_t first) {
        work(frames, result, share.first + first);
        progress.advance(frames.frames() * input.contents.frame_bytes());
      },
      output != nullptr ? write : nullptr, plan);
}

}  // namespace kopix::cli
