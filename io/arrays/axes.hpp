#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/arrays/samples.hpp"
#include "io/image_file.hpp"

namespace kopix::io {

/// Slowest first.
using Extents = std::vector<std::int64_t>;

std::int64_t elements_in(const Extents& extents);

/// A part of an array.
struct Box {
  Extents starts;
  Extents counts;
};

/// The boxes that hold `count` frames of an array, in order. Its first `frame_axes` axes are the frames': 0,
/// 1 or 2.
std::vector<Box> frames_of(const Extents& extents, int frame_axes, std::int64_t first, std::int64_t count);

/// How a format reads an array's axes, with the letters of ReadOptions::axes.
struct OwnAxes {
  /// Empty if it has no reading.
  std::string_view letters = {};
  /// Whether the file says so, and the options may not differ. Otherwise they go first.
  bool are_stated = false;
};

/// For a file that says what its axes are. Throws if the options say something else, unless it is a dark or
/// flat. The options may add a frame axis, as a series does, and give one for two.
void require_axes_agree(const Path& path, const ReadOptions& options, std::string_view stated);

/// What the axes of a stored array mean, and how its elements come into the order of frames.
class Axes {
 public:
  /// In Fortran order, the frames must first be brought apart, each keeping the order of its own axes.
  Axes(const Path& path, const Extents& extents, const ReadOptions& options, const OwnAxes& own = {},
       bool fortran_order = false);

  [[nodiscard]] const std::string& letters() const { return m_letters; }
  /// How many of the array's first axes are the frames'.
  [[nodiscard]] int frame_axes() const;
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
  Doubt m_doubt = Doubt::none;
};

/// ([frames,] rows, cols [, channels]).
Extents extents_of(const Contents& contents);
/// The letters of those.
std::string axes_of(const Contents& contents);

}  // namespace kopix::io
