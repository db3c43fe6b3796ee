#include "job.hpp"

#include <algorithm>
#include <utility>

#include "failure.hpp"
#include "io/formats.hpp"

namespace kopix::cli {
namespace {

bool same_frame_size(const Shape& one, const Shape& other) {
  return one.rows == other.rows && one.cols == other.cols && one.channels == other.channels;
}

Source open_as(const Format& format, const Path& path, const ReadOptions& options) {
  return {.path = path, .format = format.name, .reader = format.read(path, options)};
}

/// Follows the image's shape and type through the steps.
class Planner {
 public:
  Planner(const Source& input, ReadOptions options)
      : m_path(input.path),
        m_input(input.reader->contents()),
        m_image(m_input),
        m_options(std::move(options)) {
    m_options.like = m_input;
  }

  Stage operator()(const CropStep& crop) {
    m_image.shape.rows = cropped(crop.rows, m_image.shape.rows, "--rows", "rows");
    m_image.shape.cols = cropped(crop.cols, m_image.shape.cols, "--cols", "columns");
    m_origin = {.row = m_origin.row + crop.rows.begin, .col = m_origin.col + crop.cols.begin};
    return stage(crop);
  }

  Stage operator()(const CorrectStep& correct) {
    const Calibration dark = open_calibration(correct.dark);
    const std::optional<Calibration> flat =
        correct.flat ? std::optional(open_calibration(*correct.flat)) : std::nullopt;
    m_image.type = working_type(m_image.type, dark.source.reader->contents().type,
                                flat.value_or(dark).source.reader->contents().type);
    return {.step = correct, .result = m_image, .dark = dark, .flat = flat};
  }

  Stage operator()(const FilterStep& filter) {
    m_image.type = working_type(m_image.type);
    return stage(filter);
  }

  Stage operator()(const ConvertStep& convert) {
    m_image.type = convert.type;
    return stage(convert);
  }

 private:
  [[nodiscard]] Stage stage(const Step& step) const {
    return {.step = step, .result = m_image, .dark = std::nullopt, .flat = std::nullopt};
  }

  std::int64_t cropped(const Range& range, std::int64_t extent, const char* option, const char* unit) const {
    const std::int64_t end = range.end.value_or(extent);
    if (range.begin >= extent || end > extent) {
      fail(m_path, "crop ", option, ' ', range.begin, ':', range.end ? text(end) : "",
           " leaves the image, which has ", extent, ' ', unit, " at that step");
    }
    return end - range.begin;
  }

  /// After a crop, a dark or flat may be cropped already, or have the input's size.
  [[nodiscard]] Calibration open_calibration(const Path& path) const {
    const Source source = open_as(input_format(path, m_options), path, m_options);
    const Shape shape = source.reader->contents().shape;
    if (same_frame_size(shape, m_input.shape)) return {.source = source, .origin = m_origin};
    if (same_frame_size(shape, m_image.shape)) return {.source = source, .origin = {}};
    fail(path, "its frames are ", frame_size(shape), ", but those of ", m_path.string(), " are ",
         frame_size(m_input.shape),
         same_frame_size(m_input.shape, m_image.shape) ? "" : ", cropped to " + frame_size(m_image.shape));
  }

  Path m_path;
  Contents m_input;
  Contents m_image;
  Origin m_origin;
  ReadOptions m_options;
};

}  // namespace

Source open_input(const Path& path, const ReadOptions& options) {
  const Format& format = input_format(path, options);
  if (format.name != "raw" && (!options.raw_extents.empty() || options.raw_type)) {
    fail<UsageError>(path, "--shape and --input-type are for raw files; ", format.name,
                     " files state their own");
  }
  Source source = open_as(format, path, options);
  const Shape shape = source.reader->contents().shape;
  const auto lacks = [&](char axis) { return options.axes.find(axis) == std::string::npos; };
  if (!options.axes.empty() && ((lacks('n') && shape.frames > 1) || (lacks('c') && shape.channels > 1))) {
    fail<UsageError>(path, "states its own axes, which --axes ", options.axes, " contradicts: ", shape.frames,
                     " frames of ", frame_size(shape));
  }
  return source;
}

Job plan_job(const Path& input, const ReadOptions& options, const std::vector<Step>& steps) {
  Job job{.input = open_input(input, options), .stages = {}};
  Planner planner(job.input, options);
  for (const Step& step : steps) job.stages.push_back(std::visit(planner, step));
  return job;
}

std::int64_t frames_per_block(std::int64_t frames, std::int64_t bytes_per_frame) {
  // Large enough to hide the cost of a launch, small enough for any GPU.
  constexpr std::int64_t block_bytes = std::int64_t{64} << 20;
  return std::clamp<std::int64_t>(block_bytes / bytes_per_frame, 1, frames);
}

}  // namespace kopix::cli
