#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/image_file.hpp"

namespace kopix::io {

struct Output;

/// A name such as slice_%04d.tif, which stands for one file per frame.
struct Numbering {
  std::string before;
  int digits = 1;
  std::string after;

  /// Nothing unless the file's own name has %0Nd, or %d with no letter after it.
  static std::optional<Numbering> in(const Path& name);

  [[nodiscard]] Path name_of(std::int64_t frame) const;
};

/// Writes each frame to a file of its own. All of them appear at finish(), or none.
std::unique_ptr<Writer> write_numbered(const Output& output, const Numbering& names,
                                       const Contents& contents);

}  // namespace kopix::io
