#pragma once

#include <optional>
#include <vector>

#include <kopix/options/reduce.hpp>

#include "io/image_file.hpp"
#include "job/stack/stacks.hpp"
#include "job/step.hpp"

namespace kopix::cli {

/// An input as the command line gave it.
struct Input {
  Path path;
  ReadOptions options;
};

// All ranks call these, and only the first prints.

void print_info(const Resources& resources, const Input& input, bool as_json);
void run(const Resources& resources, const Input& input, const Path& output,
         const std::vector<NamedStep>& steps, bool explain);
void print_statistics(const Resources& resources, const Input& input, const std::optional<Path>& mask,
                      bool as_json);
void combine(const Resources& resources, const Input& input, const Path& output, const CombineOptions& how);
void align(const Resources& resources, const Input& input, const Path& output, const Alignment& how,
           const std::optional<Path>& shifts);

}  // namespace kopix::cli
