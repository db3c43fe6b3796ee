#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kopix::io {

/// An axis of a stack, with tifffile's letter: T time, Z depth, C or S channels, Y rows and X columns. Any
/// other letter counts frames.
struct StackAxis {
  char letter;
  std::int64_t extent;

  [[nodiscard]] bool is_channels() const { return letter == 'C' || letter == 'S'; }
  friend bool operator==(const StackAxis&, const StackAxis&) = default;
};

/// Slowest first.
using StackAxes = std::vector<StackAxis>;

/// The product of the extents, which are above 0. It stops at 2^62, which is more than any file holds.
std::int64_t count_of(const StackAxes& axes);

/// A page, counted from 0 in one of the files of a set.
struct PagePlace {
  std::size_t file = 0;
  std::int64_t page = 0;

  friend bool operator==(const PagePlace&, const PagePlace&) = default;
};

/// Which page holds each plane of each frame. A plane is what one page holds. Pages that follow one another
/// take no memory of their own.
class PlaneMap {
 public:
  /// Planes that lie in consecutive pages.
  struct Run {
    std::int64_t first_plane;
    std::int64_t count;
    PagePlace start;
  };

  /// Adds the pages of the next planes, in the order in which they are stored.
  void append(PagePlace start, std::int64_t count);
  /// Says what the planes are. Until then each is a frame. Frames go through Z faster than through T, in
  /// whatever order they are stored.
  void set_axes(const StackAxes& axes);

  [[nodiscard]] const std::vector<Run>& runs() const { return m_runs; }
  [[nodiscard]] std::int64_t planes() const;
  /// As they are stored, without those of extent 1.
  [[nodiscard]] StackAxes axes() const;
  /// Those that count frames, in the order in which they are read.
  [[nodiscard]] StackAxes frame_axes() const;
  /// The planes of one frame. They are its channels, or its rows if there is a Y axis.
  [[nodiscard]] std::int64_t planes_per_frame() const;
  [[nodiscard]] std::int64_t frames() const { return planes() / planes_per_frame(); }

  [[nodiscard]] PagePlace place_of(std::int64_t frame, std::int64_t plane) const;

 private:
  struct Step {
    StackAxis axis;
    std::int64_t stride;
  };

  std::vector<Run> m_runs;
  std::optional<StackAxes> m_axes;
  /// Fastest first.
  std::vector<Step> m_frame_steps;
  std::vector<Step> m_plane_steps;
};

}  // namespace kopix::io
