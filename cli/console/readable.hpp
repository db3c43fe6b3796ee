#pragma once

#include <string>

namespace kopix::cli {

/// One line, with the middle cut out of any word, or of the whole, that is too long to read.
std::string readable(const std::string& message);

}  // namespace kopix::cli
