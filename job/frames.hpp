#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <kopix/image.hpp>
#include <kopix/stream.hpp>

#include "common/buffer.hpp"
#include "common/contents.hpp"
#include "common/index_range.hpp"
#include "common/source.hpp"

// Frames on the device, and on their way there.

namespace kopix::job {

// The Python module of a GPU build compiles all of job a second time, for the arrays that lie on the host.
#ifdef KOPIX_JOB_ON_HOST
using Exec = Kokkos::DefaultHostExecutionSpace;
#else
using Exec = Kokkos::DefaultExecutionSpace;
#endif
using Frames = ImageView<void, Exec::memory_space>;
using OwnedFrames = Image<void, Exec::memory_space>;
template <class Value>
using DeviceValues = Kokkos::View<Value*, Exec::memory_space>;
using HostFrames = ImageView<void, Kokkos::HostSpace>;

inline Shape with_frames(Shape shape, std::int64_t frames) {
  shape.frames = frames;
  return shape;
}

inline Shape with_rows(Shape shape, std::int64_t rows) {
  shape.rows = rows;
  return shape;
}

template <class View>
auto rows_of(const View& frames, const IndexRange& rows) {
  return frames.roi(rows.first, 0, rows.count, frames.cols());
}

inline Frames without_alpha(const Frames& frames, const Contents& contents) {
  return frames.channel_range(0, contents.data_shape().channels);
}

inline Frames frames_of(const ResidentStack& stack) {
  return {stack.data, stack.type, stack.shape, stack.strides};
}

inline HostFrames host_view(const Buffer& buffer, ElementType type, const Shape& shape) {
  return {buffer.data(), type, shape, dense_strides(shape)};
}

inline std::span<std::byte> bytes_of(const HostFrames& gapless) {
  return {static_cast<std::byte*>(gapless.data()),
          static_cast<std::size_t>(gapless.shape().elements() * size_of(gapless.type()))};
}

}  // namespace kopix::job
