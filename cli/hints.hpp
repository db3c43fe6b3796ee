#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace kopix::cli {

/// What to say of the arguments that a command line left over, with the name that was probably meant. Empty
/// if it left none.
std::string unexpected_arguments(const CLI::App& app);

/// One line, with the middle cut out of any word, or of the whole, that is too long to read.
std::string readable(const std::string& message);

}  // namespace kopix::cli
