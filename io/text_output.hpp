#pragma once

#include <optional>
#include <string_view>

#include "io/file/output_file.hpp"
#include "io/image_file.hpp"

namespace kopix::io {

/// Where a table goes. The name "-", a name of an open stream, a pipe or a device is written to where it
/// stands. Any other file is replaced whole, if it is a table.
class TextOutput {
 public:
  TextOutput(const Path& path, UnfinishedFiles* list);
  TextOutput(const TextOutput&) = delete;
  TextOutput& operator=(const TextOutput&) = delete;
  ~TextOutput();

  void write(std::string_view text) const;
  void commit();

 private:
  Path m_path;
  std::optional<OutputFile> m_file;
  int m_stream = -1;
};

}  // namespace kopix::io
