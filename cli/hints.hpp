#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace kopix::cli {

/// What to say of the arguments that a command line left over, with the name that was probably meant. Empty
/// if it left none.
std::string unexpected_arguments(const CLI::App& app);

}  // namespace kopix::cli
