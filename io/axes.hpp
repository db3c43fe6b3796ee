#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/image_file.hpp"
#include "io/samples.hpp"

namespace kopix::io {

/// Slowest first.
using Extents = std::vector<std::int64_t>;

std::int64_t elements_in(const Extents& extents);

/// A part of an array.
struct Box {
  Extents starts;
  Extents counts;
};

/// `count` frames of an array, or all of one without a frame axis.
Box frames_of(const Extents& extents, bool has_frame_axis, std::int64_t first, std::int64_t count);

/// What the axes of a stored array mean, and how its elements come into the order of frames.
class Axes {
 public:
  /// `stated` is the format's own reading, if it has one. The options go before it. In Fortran order,
  /// the frames must first be brought apart, each keeping the order of its own axes.
  Axes(const Path& path, const Extents& extents, const ReadOptions& options, std::string_view stated = {},
       bool fortran_order = false);

  [[nodiscard]] Contents contents(const Path& path, SampleType sample) const;

  /// Fetches frames as they are stored, given the number of the first and their count.
  using Fetch = std::function<void(std::int64_t, std::int64_t, std::span<std::byte>)>;
  /// Puts `count` frames of `size`-byte samples in order, at the front of `frames`.
  void fill(const Path& path, std::int64_t first, std::int64_t count, std::int64_t size,
            std::span<std::byte> frames, const Fetch& fetch) const;

 private:
  [[nodiscard]] bool is_in_order() const;
  void gather(const std::byte* stored, std::int64_t count, std::int64_t size, std::byte* frames) const;

  std::string m_letters;
  Shape m_shape;
  Strides m_strides;
};

/// ([frames,] rows, cols [, channels]).
Extents extents_of(const Contents& contents);

}  // namespace kopix::io
