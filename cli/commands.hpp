#pragma once

#include <vector>

#include "io/image_file.hpp"
#include "step.hpp"

namespace kopix::cli {

void print_info(const Path& path, const ReadOptions& options, bool as_json);
void run(const Path& input, const Path& output, const ReadOptions& options, const std::vector<Step>& steps,
         bool explain);

}  // namespace kopix::cli
