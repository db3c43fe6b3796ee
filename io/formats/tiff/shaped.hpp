#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/formats/tiff/plane_map.hpp"

// tifffile describes each array that it saves in JSON, on the array's first page.

namespace kopix::io {

struct ShapedDescription {
  /// Without those of extent 1. An axis that has no name is Q.
  StackAxes axes;
  std::string name = {};
  /// Whether it holds anything but the shape and the axes.
  bool says_more = false;
};

/// Nothing if the text is not such a description.
std::optional<ShapedDescription> parse_shaped(std::string description);
std::string shaped_text(const StackAxes& axes);

}  // namespace kopix::io
