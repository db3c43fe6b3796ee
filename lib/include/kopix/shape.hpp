#pragma once

#include <cstdint>
#include <ostream>

namespace kopix {

namespace detail {

/// The columns of a Shape that has frames or rows, but whose columns were left out.
inline constexpr std::int64_t missing_extent = -0x7FFF'FFFF;

}  // namespace detail

struct Shape {
  std::int64_t frames = 1;
  std::int64_t rows = 0;
  /// Two numbers in braces are frames and rows. Such a shape would be empty, so an Image takes them for rows
  /// and columns, and other calls refuse it.
  std::int64_t cols = frames == 1 && rows == 0 ? 0 : detail::missing_extent;
  std::int64_t channels = 1;

  [[nodiscard]] constexpr bool empty() const {
    return frames == 0 || rows == 0 || cols == 0 || channels == 0;
  }
  [[nodiscard]] constexpr std::int64_t elements() const {
    return empty() ? 0 : frames * rows * cols * channels;
  }
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// Distances between neighbours along each axis, in elements. They may be negative, or 0 in a source.
struct Strides {
  std::int64_t frame = 0;
  std::int64_t row = 0;
  std::int64_t col = 0;
  std::int64_t channel = 0;

  friend bool operator==(const Strides&, const Strides&) = default;
};

/// Whether the channels of a pixel lie side by side, or each in a plane of its own.
enum class Channels : std::uint8_t { interleaved, planar };

/// A distance in bytes, as cudaMallocPitch, NPP and OpenCV report it.
class BytePitch {
 public:
  template <class Integer>
  constexpr explicit BytePitch(Integer bytes) : m_bytes(static_cast<std::int64_t>(bytes)) {}
  [[nodiscard]] constexpr std::int64_t bytes() const { return m_bytes; }

 private:
  std::int64_t m_bytes;
};

/// The strides of a gapless (frame, row, column, channel) array.
constexpr Strides dense_strides(const Shape& shape) {
  const std::int64_t row = shape.cols * shape.channels;
  return {.frame = shape.rows * row, .row = row, .col = shape.channels, .channel = 1};
}

/// Prints frames x rows x columns x channels.
inline std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << shape.frames << 'x' << shape.rows << 'x' << shape.cols << 'x' << shape.channels;
}

}  // namespace kopix
