#pragma once

#include <CLI/CLI.hpp>
#include <vector>

#include "job/step.hpp"

namespace kopix::cli {

/// Gives `run` a subcommand per kind of step. Each one that is parsed adds to `steps`.
void add_steps(CLI::App& run, std::vector<Step>& steps);

}  // namespace kopix::cli
