#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace kopix::cli {

/// What to say of the arguments that a command line left over, with the name that was probably meant. Empty
/// if it left none. `extras` are those that the parser took for files, but that can be none.
std::string unexpected_arguments(const CLI::App& app, std::vector<std::string> extras);

}  // namespace kopix::cli
