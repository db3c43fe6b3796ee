#pragma once

#include <optional>
#include <vector>

#include <kopix/reduce_options.hpp>

#include "io/image_file.hpp"
#include "stacks.hpp"
#include "step.hpp"

namespace kopix::cli {

void print_info(const Path& path, const ReadOptions& options, bool as_json);
void run(const Path& input, const Path& output, const ReadOptions& options, const std::vector<Step>& steps,
         bool explain);
void print_statistics(const Path& input, const ReadOptions& options, const std::optional<Path>& mask,
                      bool as_json);
void combine(const Path& input, const Path& output, const ReadOptions& options, const CombineOptions& how);
void align(const Path& input, const Path& output, const ReadOptions& options, const Alignment& how,
           const std::optional<Path>& shifts);

}  // namespace kopix::cli
