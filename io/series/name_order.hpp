#pragma once

#include <string>
#include <vector>

#include "io/image_file.hpp"

namespace kopix::io {

/// Sorts the names that match a pattern, with the numbers in them by value. Throws if their order depends on
/// whether a point is a decimal one, and the names do not show which.
std::vector<Path> in_natural_order(const Path& pattern, const std::vector<std::string>& names);

}  // namespace kopix::io
