#pragma once

#include <memory>
#include <vector>

#include "common/source.hpp"
#include "io/file/file_stamp.hpp"
#include "io/formats.hpp"

namespace kopix::io {

/// The frames of an open file, or of the files of a pattern.
struct Input : Source {
  const Format* format = nullptr;
  std::int64_t file_count = 1;
  /// Those files and the ones that they link to, as they were when they were opened.
  std::shared_ptr<const std::vector<FileStamp>> stamps;
  bool is_pattern = false;

  /// Whether any of its pixels come from that file.
  [[nodiscard]] bool reads(const Path& file) const;
  /// Throws if one of its files has changed. Some libraries read what is cut off as zeros.
  void require_unchanged() const;
};

Input open_input(const Path& path, const ReadOptions& options);

/// Opens a dark, flat or mask that should have frames of `shape`. What its file leaves open is taken from
/// the job's input, and from the options that this was opened with.
Input open_like(const Path& path, const Contents& input, const ReadOptions& options, const Shape& shape);

}  // namespace kopix::io
