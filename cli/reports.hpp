#pragma once

#include <ostream>
#include <span>
#include <string>

#include <kopix/options/reduce.hpp>
#include <kopix/options/resample.hpp>

#include "io/image_file.hpp"

// Results that are numbers, as text.

namespace kopix::cli {

// These go frame by frame, since the text of a long stack is far larger than its numbers.
void write_json(std::ostream& out, const StackStatistics& statistics, const Contents& contents);
void write_table(std::ostream& out, const StackStatistics& statistics, const Contents& contents);

struct FrameMatch {
  /// NaN for a frame that was left out.
  Shift shift;
  double quality = 0;
};

std::string shifts_csv(std::span<const FrameMatch> matches);

}  // namespace kopix::cli
