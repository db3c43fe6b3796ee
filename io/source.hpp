#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "io/file/file_stamp.hpp"
#include "io/formats.hpp"
#include "io/image_file.hpp"
#include "io/index_range.hpp"

namespace kopix::cli {

/// Frames of an open file, or of the files of a pattern.
struct Source {
  Path path;
  const Format* format = nullptr;
  std::shared_ptr<Reader> reader;
  std::vector<Path> files;
  /// Those files and the ones that they link to, as they were when they were opened.
  std::shared_ptr<const std::vector<FileStamp>> stamps;
  bool is_pattern = false;
  Contents contents;
  /// The number that its first frame has in the files.
  std::int64_t first_frame = 0;

  /// Fills `frames`. A failure names the frame at fault.
  void read(std::int64_t first, std::span<std::byte> frames) const;
  /// Fills `bands` with the same run of elements from each frame.
  void read(std::int64_t first, const IndexRange& band, std::span<std::byte> bands) const;

  /// Whether any of its pixels come from that file.
  [[nodiscard]] bool reads(const Path& file) const;
  /// Throws if one of its files has changed. Some libraries read what is cut off as zeros.
  void require_unchanged() const;

  /// Whether a band costs no more to read than its size suggests. If not, whole frames are read for it.
  [[nodiscard]] bool reads_directly(const IndexRange& band) const;
};

/// Adapts the options to a file's format.
using OptionsFor = std::function<ReadOptions(const Format&, const Path&)>;

Source open_source(const Path& name, const ReadOptions& given, const OptionsFor& options_for);
Source open_input(const Path& path, const ReadOptions& options);

}  // namespace kopix::cli
