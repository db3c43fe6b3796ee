#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "common/source.hpp"
#include "io/file/file_stamp.hpp"
#include "io/formats.hpp"

namespace kopix::io {

/// The frames of an open file, or of the files of a pattern or a list.
struct Input : Source {
  const Format* format = nullptr;
  /// Its type before any markers became NaN.
  ElementType stored_type = ElementType::u8;
  /// Those files and the ones that they link to, as they were when they were opened.
  std::shared_ptr<const FileStamps> stamps;
  /// Whether it is a pattern or a list.
  bool is_series = false;

  /// Throws if one of its files has changed. Some libraries read what is cut off as zeros.
  void require_unchanged() const;
};

/// Each name is a file or a pattern, perhaps with a part. Their frames follow in that order.
Input open_input(const std::vector<Path>& names, const ReadOptions& options);

/// Opens a dark, flat or mask that should have frames of `shape`. What its file leaves open is taken from
/// the job's input, and from the options that this was opened with. `role` is what it is to the job.
Input open_like(const Path& path, std::string_view role, const Input& input, const ReadOptions& options,
                const Shape& shape);

/// The images in one file, with its format. None for a pattern, a part, or a format without parts.
std::pair<const Format*, std::vector<ListedImage>> list_images(const Path& name, const ReadOptions& options);

}  // namespace kopix::io
