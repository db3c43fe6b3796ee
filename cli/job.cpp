#include "job.hpp"

#include <algorithm>
#include <utility>

#include "failure.hpp"
#include "io/buffer.hpp"
#include "io/formats.hpp"

namespace kopix::cli {
namespace {

bool same_frame_size(const Shape& one, const Shape& other) {
  return one.rows == other.rows && one.cols == other.cols && one.channels == other.channels;
}

Source open_as(const Format& format, const Path& path, const ReadOptions& options) {
  return {.path = path, .format = format.name, .reader = format.read(path, options)};
}

class SomeFrames : public Reader {
 public:
  SomeFrames(std::shared_ptr<Reader> whole, std::int64_t first, std::int64_t count)
      : m_whole(std::move(whole)), m_first(first), m_count(count) {}

  [[nodiscard]] Contents contents() const override {
    Contents part = m_whole->contents();
    part.shape.frames = m_count;
    return part;
  }
  void read(std::int64_t first, std::span<std::byte> frames) override {
    m_whole->read(m_first + first, frames);
  }

 private:
  std::shared_ptr<Reader> m_whole;
  std::int64_t m_first;
  std::int64_t m_count;
};

/// Follows the image's shape and type through the steps.
class Planner {
 public:
  Planner(const Source& input, ReadOptions options)
      : m_path(input.path),
        m_input(input.reader->contents()),
        m_image(m_input),
        m_uncropped(m_image.shape),
        m_options(std::move(options)) {}

  Stage plan(const Step& step) {
    Stage stage{.step = step, .result = {}, .dark = std::nullopt, .flat = std::nullopt, .mask = std::nullopt};
    check_complex(step);
    if (const auto* correct = std::get_if<CorrectStep>(&step.action)) {
      stage.dark = open_calibration(correct->dark);
      if (correct->flat) stage.flat = open_calibration(*correct->flat);
    }
    if (const auto* repair = std::get_if<RepairStep>(&step.action)) stage.mask = open_mask(repair->mask);
    std::visit([&](const auto& action) { follow(action, stage); }, step.action);
    stage.result = m_image;
    m_last_step = step.name;
    return stage;
  }

  [[nodiscard]] std::int64_t first_frame() const { return m_first_frame; }

  [[nodiscard]] Calibration open_mask(const Path& path) const {
    Calibration mask = open_calibration(path, true);
    const std::int64_t frames = mask.source.reader->contents().shape.frames;
    if (frames != 1) fail(path, "a mask is one frame, but this has ", frames);
    return mask;
  }

 private:
  void check_complex(const Step& step) const {
    const bool needs_real = !is_one_of<CropStep, TurnStep, FftStep, SpectrumStep, BandpassStep>(step.action);
    if (needs_real && is_complex(m_image.type)) {
      fail(m_path, step.name,
           " needs real pixels, but the image is complex at that step; ifft --real and spectrum give real "
           "ones");
    }
    if (std::holds_alternative<SpectrumStep>(step.action) && m_last_step == "fft") {
      fail<UsageError>(m_path, "spectrum does its own transform; leave out the fft before it");
    }
  }

  void follow(const CropStep& crop, const Stage& /*stage*/) {
    m_image.shape.frames = cropped(crop.frames, m_image.shape.frames, "--frames", "frames");
    m_first_frame += crop.frames.begin;
    m_image.shape.rows = cropped(crop.rows, m_image.shape.rows, "--rows", "rows");
    m_image.shape.cols = cropped(crop.cols, m_image.shape.cols, "--cols", "columns");
    m_origin = {.row = m_origin.row + crop.rows.begin, .col = m_origin.col + crop.cols.begin};
  }

  /// A later dark, flat or mask must fit the image as this step leaves it.
  void start_anew(const Stage& stage) {
    m_uncropped = m_image.shape;
    m_origin = {};
    m_last_reshaping = stage.step.name;
  }

  void follow(const TurnStep& turn, const Stage& stage) {
    if (turn.transposed) std::swap(m_image.shape.rows, m_image.shape.cols);
    start_anew(stage);
  }

  void follow(const BinStep& bin, const Stage& stage) {
    const Shape binned = binned_shape(m_image.shape, bin.options);
    if (binned.empty()) {
      fail(m_path, "bin --factor ", bin.options.factor, " leaves nothing of the image, which is ",
           frame_size(m_image.shape), " at that step");
    }
    m_image.shape = binned;
    m_image.type = working_type(m_image.type);
    start_anew(stage);
  }

  void follow(const ResizeStep& resize, const Stage& stage) {
    constexpr std::int64_t most_elements = std::int64_t{1} << 46;
    if (resize.rows > most_elements / m_image.shape.frames / m_image.shape.channels / resize.cols) {
      fail(m_path, "too little memory to resize it to ", resize.rows, " rows x ", resize.cols, " columns");
    }
    m_image.shape.rows = resize.rows;
    m_image.shape.cols = resize.cols;
    if (resize.options.method != Resampling::nearest) m_image.type = working_type(m_image.type);
    start_anew(stage);
  }

  void follow(const MedianStep& /*median*/, const Stage& /*stage*/) {}
  void follow(const RepairStep& /*repair*/, const Stage& /*stage*/) {
    m_image.type = working_type(m_image.type);
  }
  void follow(const StretchStep& stretch, const Stage& /*stage*/) { m_image.type = stretch.type; }

  void follow(const CorrectStep& /*correct*/, const Stage& stage) {
    for (const std::optional<Calibration>& calibration : {stage.dark, stage.flat}) {
      if (calibration) m_image.type = working_type(m_image.type, calibration->source.reader->contents().type);
    }
  }

  void follow(const FilterStep& /*filter*/, const Stage& /*stage*/) {
    m_image.type = working_type(m_image.type);
  }
  void follow(const ConvertStep& convert, const Stage& /*stage*/) { m_image.type = convert.type; }

  void follow(const FftStep& fft, const Stage& /*stage*/) {
    m_image.type = fft.real_part ? working_type(m_image.type) : complex_type(m_image.type);
  }
  void follow(const SpectrumStep& /*spectrum*/, const Stage& /*stage*/) {
    m_image.type = working_type(m_image.type);
  }
  void follow(const BandpassStep& /*bandpass*/, const Stage& /*stage*/) {
    if (!is_complex(m_image.type)) m_image.type = working_type(m_image.type);
  }

  std::int64_t cropped(const Range& range, std::int64_t extent, const char* option, const char* unit) const {
    const std::int64_t end = range.end.value_or(extent);
    if (range.begin >= extent || end > extent) {
      fail(m_path, "crop ", option, ' ', range.begin, ':', range.end ? text(end) : "",
           " leaves the image, which has ", extent, ' ', unit, " at that step");
    }
    return end - range.begin;
  }

  /// After a crop, it may be cropped already, or have the input's size. One channel of a mask serves all.
  [[nodiscard]] Calibration open_calibration(const Path& path, bool is_mask = false) const {
    const Format& format = input_format(path, m_options);
    ReadOptions options = m_options;
    // A raw file cannot say which way it lies, so it keeps the input's shape, and is refused if that differs.
    options.like = m_input;
    if (format.name != "raw") options.like->shape = m_uncropped;
    const Source source = open_as(format, path, options);
    Shape shape = source.reader->contents().shape;
    if (is_mask && shape.channels == 1) shape.channels = m_image.shape.channels;
    if (is_complex(source.reader->contents().type))
      fail(path, "a dark, flat or mask must be real, but this is complex");
    if (same_frame_size(shape, m_uncropped)) return {.source = source, .origin = m_origin};
    if (same_frame_size(shape, m_image.shape)) return {.source = source, .origin = {}};
    fail(path, "its frames are ", frame_size(source.reader->contents().shape), ", but those of ",
         m_path.string(), " are ", frame_size(m_uncropped),
         m_last_reshaping.empty() ? "" : text(" after ", m_last_reshaping),
         same_frame_size(m_uncropped, m_image.shape) ? "" : ", cropped to " + frame_size(m_image.shape),
         m_last_reshaping.empty()
             ? ""
             : text("; if it lies as the input does, put correct before ", m_last_reshaping));
  }

  Path m_path;
  Contents m_input;
  Contents m_image;
  /// The image before the crops since the last turn, bin or resize, and where it lies in that.
  Shape m_uncropped;
  Origin m_origin;
  std::int64_t m_first_frame = 0;
  std::string_view m_last_reshaping;
  std::string_view m_last_step;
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

Calibration open_mask(const Path& path, const Source& input, const ReadOptions& options) {
  return Planner(input, options).open_mask(path);
}

Job plan_job(const Path& input, const ReadOptions& options, const std::vector<Step>& steps) {
  Job job{.input = open_input(input, options), .stages = {}};
  Planner planner(job.input, options);
  for (const Step& step : steps) job.stages.push_back(planner.plan(step));
  // Each step treats frames alone, so those that a crop drops need never be read.
  job.input.reader =
      std::make_shared<SomeFrames>(job.input.reader, planner.first_frame(), job.result().shape.frames);
  return job;
}

void read_blocks(const Source& source, std::int64_t block,
                 const std::function<void(std::span<std::byte>, std::int64_t, std::int64_t)>& use) {
  const Contents contents = source.reader->contents();
  const Buffer buffer(source.path, block * contents.frame_bytes());
  for (std::int64_t first = 0; first < contents.shape.frames; first += block) {
    const std::int64_t frames = std::min(block, contents.shape.frames - first);
    const std::span<std::byte> pixels = buffer.first(frames * contents.frame_bytes());
    source.reader->read(first, pixels);
    use(pixels, first, frames);
  }
}

std::int64_t frames_per_block(std::int64_t frames, std::int64_t bytes_per_frame) {
  // Large enough to hide the cost of a launch, small enough for any GPU.
  constexpr std::int64_t block_bytes = std::int64_t{64} << 20;
  return std::clamp<std::int64_t>(block_bytes / bytes_per_frame, 1, frames);
}

}  // namespace kopix::cli
