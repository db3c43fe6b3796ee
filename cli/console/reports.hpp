#pragma once

#include <ostream>
#include <span>
#include <string>

#include <kopix/options/reduce.hpp>

#include "io/input.hpp"
#include "job/steps/align.hpp"

// What the commands print.

namespace kopix::cli {

/// What is known of an input.
struct Info {
  Path path;
  const io::Format* format = nullptr;
  /// Of the stack that its name stands for, if any.
  std::optional<Contents> contents;
  /// All that the file holds, if they are several.
  std::vector<io::ListedImage> images;
};

void write_info(std::ostream& out, const Info& info);
void write_info_json(std::ostream& out, const Info& info);

/// The declarations of all steps, as JSON.
void write_declarations(std::ostream& out);

// These go frame by frame, since the text of a long stack is far larger than its numbers.
void write_json(std::ostream& out, const StackStatistics& statistics, const Contents& contents);
void write_table(std::ostream& out, const StackStatistics& statistics, const Contents& contents);

/// Where a job's time went. Its start lasted until the files were open and the back end ran.
void write_times(std::ostream& out, Workers& workers, double start_seconds, double all_seconds);

std::string shifts_csv(std::span<const job::FrameMatch> matches, bool with_angles);

}  // namespace kopix::cli
