#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "io/formats.hpp"

namespace kopix::io {

/// Some rows of one frame, or of one channel of it if a file keeps those apart.
struct Strip {
  /// By frame, then by rows, then by plane.
  std::int64_t number = 0;
  std::int64_t frame = 0;
  IndexRange rows;
  std::int64_t plane = 0;
};

/// Cuts the rows that a writer is given into strips, and has all threads write those.
class StripCutter {
 public:
  /// Copies a strip's samples into the lane's buffer 0, where they may be changed.
  using Fetch = std::function<std::span<std::byte>()>;
  using Task = std::function<void(const Strip& strip, const Fetch& fetch, Lane& lane)>;

  /// `planes` is 1, or the number of channels.
  StripCutter(const Output& output, const Contents& contents, std::int64_t planes, Task task);

  /// Of all but a frame's last strip. They depend on the contents alone, so equal results are equal files.
  static std::int64_t strip_rows(const Contents& contents);

  void append(std::span<const std::byte> rows);

 private:
  /// Of the first plane.
  [[nodiscard]] Strip strip(std::int64_t band) const;
  /// Each has all planes of a strip, and they follow those that are done.
  void write(const std::vector<std::span<const std::byte>>& bands);

  Path m_file;
  std::shared_ptr<Workers> m_workers;
  std::int64_t m_rows;
  std::int64_t m_row_bytes;
  std::int64_t m_strip_rows;
  std::int64_t m_planes;
  std::int64_t m_element_size;
  Task m_task;
  std::int64_t m_done = 0;
  /// The start of the next band.
  std::vector<std::byte> m_held;
};

}  // namespace kopix::io
