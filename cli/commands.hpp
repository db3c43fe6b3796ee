#pragma once

#include <optional>
#include <vector>

#include "cli/files/input_files.hpp"
#include "job/resources.hpp"
#include "job/steps/align.hpp"
#include "job/steps/stats.hpp"

namespace kopix::cli {

/// What the command line asks for.
struct Request {
  std::vector<Path> inputs;
  Path output;
  /// Whether -o named it, so that it cannot be the last file of a pattern.
  bool output_is_named = false;
  io::Compression compression = io::Compression::none;
  /// For the output's history.
  std::string command;
  InputFiles files;
  std::vector<job::NamedStep> steps;
  bool as_json = false;
  bool explain = false;
  /// Where align writes its table.
  std::optional<Path> shifts;
  io::UnfinishedFiles* unfinished = nullptr;
};

// All ranks call these, and only the first prints.

void print_info(const job::Resources& resources, Request& request);
void print_steps(const job::Resources& resources);
void run(const job::Resources& resources, Request& request);
void print_statistics(const job::Resources& resources, Request& request, const job::Stats& step);
void combine(const job::Resources& resources, Request& request);
void align(const job::Resources& resources, Request& request, const job::Align& step);

}  // namespace kopix::cli
