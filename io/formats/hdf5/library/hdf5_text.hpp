#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kopix::io {

/// The words of a name such as x_pixel_size or PixelSizeX, in lower case.
std::vector<std::string> words_in(std::string_view name);

/// One name for each axis, or none. Older files have all in one text, as in theta:y:x or zyx.
std::vector<std::string> axis_names_in(std::vector<std::string> texts, std::size_t rank);

}  // namespace kopix::io
