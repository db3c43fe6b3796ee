#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/image_file.hpp"
#include "step.hpp"

namespace kopix::cli {

/// An open file, or the files of a pattern.
struct Source {
  Path path;
  std::string_view format;
  std::shared_ptr<Reader> reader;
  std::vector<Path> files;
  /// The number that the reader's first frame has in the files.
  std::int64_t first_frame = 0;
};

/// A dark, flat or mask, and where in its frames the step's image lies.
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
  std::optional<Calibration> mask;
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
/// Throws unless it is one frame that fits the input.
Calibration open_mask(const Path& path, const Source& input, const ReadOptions& options);
Job plan_job(const Path& input, const ReadOptions& options, const std::vector<Step>& steps);

/// Reads a file `block` frames at a time, and calls use(pixels, first frame, frames) with each.
void read_blocks(const Source& source, std::int64_t block,
                 const std::function<void(std::span<std::byte>, std::int64_t, std::int64_t)>& use);

/// How many frames to hold at a time, if each needs `bytes_per_frame`.
std::int64_t frames_per_block(std::int64_t frames, std::int64_t bytes_per_frame);

}  // namespace kopix::cli
