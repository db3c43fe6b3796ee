#pragma once

#include <ostream>
#include <span>
#include <string>

#include <kopix/options/reduce.hpp>

#include "io/image_file.hpp"
#include "job/stack/stacks.hpp"

// Results that are numbers, as text.

namespace kopix::cli {

// These go frame by frame, since the text of a long stack is far larger than its numbers.
void write_json(std::ostream& out, const StackStatistics& statistics, const Contents& contents);
void write_table(std::ostream& out, const StackStatistics& statistics, const Contents& contents);

std::string shifts_csv(std::span<const FrameMatch> matches);

}  // namespace kopix::cli
