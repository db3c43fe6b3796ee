#pragma once

#include <span>
#include <string>

#include "cli/commands.hpp"

namespace kopix::cli {

/// The command, quoted for a shell, as an output's history holds it. It lacks what has no bearing on the
/// result, so that equal results are equal files: --memory, --threads, --explain and the output's own name. A
/// long list of inputs is cut to its ends.
std::string command_for_history(std::span<char* const> arguments, const Request& request);

}  // namespace kopix::cli
