#include "job/job.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/failure.hpp"
#include "job/exposures.hpp"

namespace kopix::cli {
namespace {

/// Follows the image's shape and type through the steps.
class Planner {
 public:
  Planner(const Source& input, ReadOptions options)
      : m_path(input.path),
        m_input(input),
        m_image(input.contents),
        m_uncropped(m_image.shape),
        m_options(std::move(options)) {}

  Stage plan(const Step& step) {
    Stage stage{.step = step, .input = m_image, .result = {}, .first_frame = m_first_frame};
    check_complex(step);
    if (!is_one_of<CropStep, TurnStep>(step.action)) require_alpha_last(m_path, m_image);
    if (is_one_of<CorrectStep, RepairStep>(step.action) && !m_last_turn.empty()) {
      fail<UsageError>(m_path, "correct would lay its frames the wrong way round after ", m_last_turn,
                       "; put correct before ", m_last_turn);
    }
    if (const auto* correct = std::get_if<CorrectStep>(&step.action)) {
      if (correct->bias) stage.bias = open_calibration(*correct->bias, "bias");
      if (correct->dark) stage.dark = open_calibration(*correct->dark, "dark");
      if (correct->flat) stage.flat = open_calibration(*correct->flat, "flat");
      if (correct->master_flat) stage.master_flat = open_calibration(*correct->master_flat, "master flat");
      stage.dark_scales = dark_scales_for(m_input, stage, correct->dark_scale);
    }
    if (const auto* repair = std::get_if<RepairStep>(&step.action)) stage.mask = open_mask(repair->mask);
    std::visit([&](const auto& action) { follow(action, stage); }, step.action);
    m_image.pixels_moved |= is_one_of<FftStep, SpectrumStep>(step.action);
    if (m_image.alpha && is_one_of<ConvertStep, StretchStep>(step.action) &&
        (is_integer(m_image.type) || is_one_of<StretchStep>(step.action))) {
      m_image.alpha->opaque = opaque_in(m_image.type);
    }
    stage.result = m_image;
    m_last_step = step.name;
    return stage;
  }

  [[nodiscard]] std::int64_t first_frame() const { return m_first_frame; }

  [[nodiscard]] Calibration open_mask(const Path& path) const {
    Calibration mask = open_calibration(path, "mask", true);
    const std::int64_t frames = mask.source.contents.shape.frames;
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
    m_image.pixels_moved |= crop.frames.begin > 0 || crop.rows.begin > 0 || crop.cols.begin > 0;
    m_image.shape.rows = cropped(crop.rows, m_image.shape.rows, "--rows", "rows");
    m_image.shape.cols = cropped(crop.cols, m_image.shape.cols, "--cols", "columns");
    m_origin = {.row = m_origin.row + crop.rows.begin, .col = m_origin.col + crop.cols.begin};
  }

  /// A later dark, flat or mask must fit the image as this step leaves it.
  void start_anew(const Stage& stage) {
    m_uncropped = m_image.shape;
    m_origin = {};
    m_image.pixels_moved = true;
    m_last_reshaping = stage.step.name;
  }

  void follow(const TurnStep& turn, const Stage& stage) {
    if (turn.transposed) std::swap(m_image.shape.rows, m_image.shape.cols);
    start_anew(stage);
    m_last_turn = stage.step.name;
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
    for (const Calibration* calibration : stage.calibrations())
      m_image.type = working_type(m_image.type, calibration->source.contents.type);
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
  [[nodiscard]] Calibration open_calibration(const Path& path, std::string_view role,
                                             bool is_mask = false) const {
    const Source source = open_source(path, m_options,
                                      [options = m_options, input = m_input.contents, shape = m_uncropped](
                                          const Format& format, const Path& /*file*/) {
                                        ReadOptions adapted = options;
                                        // A raw file cannot say which way it lies, so it keeps the input's
                                        // shape, and is refused if that differs.
                                        adapted.like = input;
                                        if (format.name != "raw") adapted.like->shape = shape;
                                        return adapted;
                                      });
    const Contents& found = source.contents;
    if (is_complex(found.type)) fail(path, "a ", role, " must be real, but this is complex");
    require_alpha_last(path, found);
    // A file that cannot say that its last channel is alpha may be made from an input that does.
    const std::int64_t wanted = m_image.data_shape().channels;
    const std::int64_t channels =
        !found.alpha && found.shape.channels == m_image.shape.channels ? wanted : found.data_shape().channels;
    const auto fits = [&](const Shape& shape) {
      return found.shape.rows == shape.rows && found.shape.cols == shape.cols &&
             (channels == wanted || (is_mask && channels == 1));
    };
    if (fits(m_uncropped) || fits(m_image.shape)) {
      const bool both_state_order =
          found.row_order != RowOrder::unstated && m_image.row_order != RowOrder::unstated;
      return {.source = source,
              .role = role,
              .is_upside_down = both_state_order && found.row_order != m_image.row_order,
              .origin = fits(m_uncropped) ? m_origin : Origin{},
              .channels = channels};
    }
    fail(path, "its frames are ", frame_size(found.shape), found.alpha ? " with alpha" : "",
         ", but those of ", m_path.string(), " are ", frame_size(m_uncropped),
         m_image.alpha ? " with alpha" : "",
         m_last_reshaping.empty() ? "" : text(" after ", m_last_reshaping),
         same_frame_size(m_uncropped, m_image.shape) ? "" : ", cropped to " + frame_size(m_image.shape),
         m_last_reshaping.empty()
             ? ""
             : text("; if it lies as the input does, put correct before ", m_last_reshaping));
  }

  Path m_path;
  const Source& m_input;
  Contents m_image;
  /// The image before the crops since the last turn, bin or resize, and where it lies in that.
  Shape m_uncropped;
  Origin m_origin;
  std::int64_t m_first_frame = 0;
  std::string_view m_last_reshaping;
  std::string_view m_last_turn;
  std::string_view m_last_step;
  ReadOptions m_options;
};

}  // namespace

std::vector<const Calibration*> Stage::calibrations() const {
  std::vector<const Calibration*> present;
  for (const std::optional<Calibration>* file : {&bias, &dark, &flat, &master_flat, &mask}) {
    if (*file) present.push_back(&**file);
  }
  return present;
}

std::vector<const Calibration*> Job::calibrations() const {
  std::vector<const Calibration*> all;
  for (const Stage& stage : stages) std::ranges::copy(stage.calibrations(), std::back_inserter(all));
  return all;
}

Calibration open_mask(const Path& path, const Source& input, const ReadOptions& options) {
  return Planner(input, options).open_mask(path);
}

Job plan_job(const Path& input, const ReadOptions& options, const std::vector<Step>& steps) {
  Job job{.input = open_input(input, options), .stages = {}};
  Planner planner(job.input, options);
  for (const Step& step : steps) job.stages.push_back(planner.plan(step));
  // Frames that a crop drops need not be read. A step that looks at the whole stack first has its own range.
  job.input.contents.shape.frames = job.result().shape.frames;
  job.input.first_frame = planner.first_frame();
  return job;
}

}  // namespace kopix::cli
