#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace kopix::cli {

/// The names of a command's files: INPUT OUTPUT, or INPUT... -o OUTPUT, or INPUT... if it has no output.
class FileArguments {
 public:
  static void add_inputs(CLI::App& command);
  /// A step of `run` takes it too, since people add it to the end.
  void add_output(CLI::App& command);

  /// The words that stand where files do, but can be none.
  [[nodiscard]] std::vector<std::string> surplus(const CLI::App& command) const;
  /// Throws UsageError if a name is missing.
  void fill_in(const CLI::App& command, Request& request) const;

 private:
  std::vector<std::string> m_outputs;
};

}  // namespace kopix::cli
