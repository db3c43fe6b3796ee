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

namespace kopix::cli {

/// Slowest first.
using Extents = std::vector<std::int64_t>;

/// What the axes of a stored array mean, and how its elements come into the order of frames.
class Axes {
 public:
  /// `stated` is the format's own reading, if it has one. The options go before it.
  Axes(const Path& path, const Extents& extents, const ReadOptions& options, std::string_view stated = {},
       bool fortran_order = false);

  [[nodiscard]] Contents contents(const Path& path, SampleType sample) const;
  [[nodiscard]] std::int64_t frame_stride() const { return m_strides.frame; }

  /// Puts `count` frames of `size`-byte elements in order.
  void gather(const std::byte* stored, std::int64_t count, std::int64_t size, std::byte* frames) const;

  /// For C order: lets `read` fetch `count` frames as they are stored, and puts them in order.
  void fill(const Path& path, std::int64_t count, std::int64_t size, std::byte* frames,
            const std::function<void(std::span<std::byte>)>& read) const;

 private:
  std::string m_letters;
  Shape m_shape;
  Strides m_strides;
};

/// ([frames,] rows, cols [, channels]).
Extents extents_of(const Contents& contents);

}  // namespace kopix::cli
