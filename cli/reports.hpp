#pragma once

#include <span>
#include <string>

#include <kopix/reduce_options.hpp>
#include <kopix/window_options.hpp>

#include "io/image_file.hpp"

// Results that are numbers, as text.

namespace kopix::cli {

std::string statistics_json(const StackStatistics& statistics, const Contents& contents);
std::string statistics_table(const StackStatistics& statistics, const Contents& contents);
std::string shifts_csv(std::span<const Shift> shifts);

}  // namespace kopix::cli
