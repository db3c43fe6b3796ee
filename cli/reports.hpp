#pragma once

#include <ostream>
#include <span>
#include <string>

#include <kopix/options/reduce.hpp>

#include "io/input.hpp"
#include "job/steps/align.hpp"

// What the commands print.

namespace kopix::cli {

void write_info(std::ostream& out, const io::Input& input);
void write_info_json(std::ostream& out, const io::Input& input);

/// The declarations of all steps, as JSON.
void write_declarations(std::ostream& out);

// These go frame by frame, since the text of a long stack is far larger than its numbers.
void write_json(std::ostream& out, const StackStatistics& statistics, const Contents& contents);
void write_table(std::ostream& out, const StackStatistics& statistics, const Contents& contents);

std::string shifts_csv(std::span<const job::FrameMatch> matches);

}  // namespace kopix::cli
