#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include <kopix/image.hpp>
#include <kopix/transfer.hpp>

#include "io/buffer.hpp"
#include "job.hpp"

// Moves blocks of frames between files and the device.

namespace kopix::cli {

using Exec = Kokkos::DefaultExecutionSpace;
using Frames = ImageView<void>;

inline Shape with_frames(Shape shape, std::int64_t frames) {
  shape.frames = frames;
  return shape;
}

inline ImageView<void, Kokkos::HostSpace> host_view(std::span<std::byte> pixels, const Frames& like) {
  return {pixels.data(), like.type(), like.shape(), dense_strides(like.shape())};
}

/// Uploads a file block by block, and calls use(frames, number of the first) with each.
template <class Use>
void for_each_block(const Exec& exec, const Source& source, std::int64_t block, const Use& use) {
  const Contents contents = source.reader->contents();
  const Image<void> on_device(source.path.string(), contents.type, with_frames(contents.shape, block));
  read_blocks(source, block, [&](std::span<std::byte> pixels, std::int64_t first, std::int64_t count) {
    const Frames frames = on_device.frame_range(0, count);
    upload(exec, host_view(pixels, frames), frames);
    use(frames, first);
    exec.fence("kopix::cli::block");
  });
}

/// Waits.
inline void write_block(const Exec& exec, const Frames& frames, const Buffer& buffer, Writer& output) {
  const std::span<std::byte> pixels = buffer.first(frames.shape().elements() * size_of(frames.type()));
  download(exec, frames, host_view(pixels, frames));
  exec.fence("kopix::cli::download");
  output.append(pixels);
}

/// The part of a mask of any type that lies on frames of `shape`, as 0 and 1. Without a file it is empty.
inline Image<std::uint8_t> load_mask(const Exec& exec, const std::optional<Calibration>& file,
                                     const Shape& shape) {
  if (!file) return {};
  const Contents contents = file->source.reader->contents();
  Image<std::uint8_t> mask(file->source.path.string(), {1, shape.rows, shape.cols, contents.shape.channels});
  read_blocks(file->source, 1,
              [&](std::span<std::byte> pixels, std::int64_t /*first*/, std::int64_t /*count*/) {
                auto* const flags = reinterpret_cast<std::uint8_t*>(pixels.data());
                with_type(contents.type, [&](auto value) {
                  for (std::int64_t index = 0; index < contents.frame_elements(); ++index) {
                    std::memcpy(&value, flags + index * sizeof value, sizeof value);
                    flags[index] = value == 0 ? 0 : 1;
                  }
                });
                const ImageView<std::uint8_t, Kokkos::HostSpace> whole(flags, contents.shape);
                upload(exec, whole.roi(file->origin.row, file->origin.col, shape.rows, shape.cols), mask);
                exec.fence("kopix::cli::mask");
              });
  return mask;
}

}  // namespace kopix::cli
