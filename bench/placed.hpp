#pragma once

#include <cstdint>

#include <kopix/kopix.hpp>

#include "device.hpp"
#include "job.hpp"

// Images in chosen layouts, and the jobs that several groups of cases make of them.

namespace bench {

/// A view, and what keeps its memory.
template <class T, class Space = Kokkos::DefaultExecutionSpace::memory_space>
struct Placed {
  kopix::Image<T, Space> owner;
  kopix::ImageView<T, Space> view;

  [[nodiscard]] Placed transposed() const { return {owner, view.transposed()}; }
};

template <class T>
Placed<T> whole(const kopix::Shape& shape, kopix::Channels channels = kopix::Channels::interleaved) {
  const kopix::Image<T> image("image", shape, channels);
  return {image, image.view()};
}

template <class T, class Space = Kokkos::DefaultExecutionSpace::memory_space>
Placed<T, Space> dense(const kopix::Shape& shape) {
  const kopix::Image<T, Space> memory("image", {1, 1, shape.elements()});
  return {memory, {memory.data(), shape}};
}

/// One frame with one channel, whose rows lie `pitch` elements apart and start at column `first`.
template <class T, class Space = Kokkos::DefaultExecutionSpace::memory_space>
Placed<T, Space> placed(const kopix::Shape& shape, std::int64_t pitch, std::int64_t first = 0) {
  const kopix::Image<T, Space> memory("image", {1, 1, shape.rows * pitch + first});
  return {memory, {memory.data() + first, shape, kopix::Strides{.row = pitch, .col = 1}}};
}

template <class T>
Job copy_job(const Placed<T>& source, const Placed<T>& destination) {
  return {.operation = Operation::copy,
          .sources = {randomised(source.view)},
          .destination = randomised(destination.view),
          .call = [=, exec = Kokkos::DefaultExecutionSpace()] {
            kopix::copy(exec, source.view, destination.view);
          }};
}

template <class From, class To>
Job convert_job(const Placed<From>& source, const Placed<To>& destination,
                const kopix::ConvertOptions& options) {
  return {.operation = Operation::convert,
          .sources = {randomised(source.view)},
          .destination = randomised(destination.view),
          .convert = options,
          .call = [=, exec = Kokkos::DefaultExecutionSpace()] {
            kopix::convert(exec, source.view, destination.view, options);
          }};
}

/// From dense pinned rows to padded ones, through staging.
inline Job upload_job(const kopix::Shape& shape, std::int64_t pitch) {
  const auto host = placed<float, Kokkos::SharedHostPinnedSpace>(shape, shape.cols);
  const auto device = placed<float>(shape, pitch);
  return {.operation = Operation::copy,
          .sources = {randomised(host.view)},
          .destination = randomised(device.view),
          .call = [=, staging = kopix::Staging<>()] {
            kopix::upload(Kokkos::DefaultExecutionSpace(), host.view, device.view, staging);
          }};
}

}  // namespace bench
