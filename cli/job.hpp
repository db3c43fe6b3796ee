#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "io/image_file.hpp"
#include "step.hpp"

namespace kopix::cli {

/// An open file.
struct Source {
  Path path;
  std::string_view format;
  std::shared_ptr<Reader> reader;
};

/// A dark or flat, and where in its frames the step's image lies.
struct Calibration {
  Source source;
  Origin origin;
};

/// A step, checked against the image that reaches it.
struct Stage {
  Step step;
  Contents result;
  std::optional<Calibration> dark;
  std::optional<Calibration> flat;
};

/// All that a run needs, checked before the back end starts or anything is written.
struct Job {
  Source input;
  std::vector<Stage> stages;

  [[nodiscard]] Contents result() const {
    return stages.empty() ? input.reader->contents() : stages.back().result;
  }
};

Source open_input(const Path& path, const ReadOptions& options);
Job plan_job(const Path& input, const ReadOptions& options, const std::vector<Step>& steps);

/// How many frames to hold at a time, if each needs `bytes_per_frame`.
std::int64_t frames_per_block(std::int64_t frames, std::int64_t bytes_per_frame);

}  // namespace kopix::cli
