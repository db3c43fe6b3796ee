#include "pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>
#include <variant>
#include <vector>

#include <kopix/kopix.hpp>

#include "back_end.hpp"
#include "blocks.hpp"
#include "passes.hpp"

namespace kopix::cli {
namespace {

/// Runs a pass on a block of frames, and returns a view of the result.
using Operation = std::function<Frames(const Frames&)>;

/// The mean frame of a dark or flat, summed in f64, in the size and type of `result`.
Image<void> mean_frame(const Exec& exec, const Calibration& calibration, const Contents& result) {
  const Contents stack = calibration.source.reader->contents();
  const Shape shape = with_frames(result.shape, 1);
  const std::string label = "mean of " + calibration.source.path.string();
  const Image<double> sum(label, shape);
  const Image<double> count(label, {.rows = 1, .cols = 1});
  Image<void> mean(label, result.type, shape);
  fill(exec, sum, 0.0);
  fill(exec, count, static_cast<double>(stack.shape.frames));
  const std::int64_t block = frames_per_block(stack.shape.frames, stack.frame_bytes());
  for_each_block(exec, calibration.source, block, [&](const Frames& frames, std::int64_t /*first*/) {
    const Frames part = frames.roi(calibration.origin.row, calibration.origin.col, shape.rows, shape.cols);
    for (std::int64_t frame = 0; frame < part.frames(); ++frame) add(exec, sum, part.frame(frame), sum);
  });
  divide(exec, sum, count.broadcast_to(shape), mean);
  exec.fence("kopix::cli::mean_frame");
  return mean;
}

/// What takes a frame's percentiles to the range of an integer type, or to 0 and 1. `levels` are its least
/// value, the two percentiles and its greatest; the outer two stand in if the percentiles are equal.
ConvertOptions stretching(std::span<const double, 4> levels, ElementType type) {
  const auto [black, white] = with_type(type, []<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<T>;
    return Limits::is_integer ? std::pair<double, double>(Limits::lowest(), Limits::max())
                              : std::pair(0.0, 1.0);
  });
  for (const auto& [low, high] : {std::pair(levels[1], levels[2]), std::pair(levels[0], levels[3])}) {
    const double scale = (white - black) / (high - low);
    const double offset = black - low * scale;
    if (std::isfinite(offset)) return {.scale = scale, .offset = offset};
  }
  return {.scale = 0, .offset = black};
}

/// Allocates what a pass needs for blocks of some length.
class OperationMaker {
 public:
  OperationMaker(const Exec& exec, const Pass& pass, std::int64_t block)
      : m_exec(exec), m_pass(pass), m_shape(with_frames(pass.result.shape, block)) {}

  [[nodiscard]] Operation make() const {
    if (m_pass.stages.size() > 1) return fused();
    if (m_pass.stages.size() == 1) return std::visit(*this, m_pass.stages[0].step.action);
    return into_new_image("turned frames", [](const Exec& exec, const Frames& frames, const Frames& result) {
      copy(exec, frames, result);
    });
  }

  Operation operator()(const CropStep& crop) const {
    return [crop, shape = m_shape](const Frames& frames) {
      return frames.roi(crop.rows.begin, crop.cols.begin, shape.rows, shape.cols);
    };
  }

  Operation operator()(const TurnStep& turn) const {
    return [turn](Frames frames) {
      if (turn.transposed) frames = frames.transposed();
      if (turn.flips.horizontal) frames = frames.flipped_horizontally();
      return turn.flips.vertical ? frames.flipped_vertically() : frames;
    };
  }

  Operation operator()(const CorrectStep& step) const {
    return into_new_image("corrected frames",
                          [step, dark = mean_of(&Stage::dark), flat = mean_of(&Stage::flat)](
                              const Exec& exec, const Frames& raw, const Frames& result) {
                            if (step.flat) {
                              correct(exec, raw, dark, flat, result, step.options);
                            } else {
                              correct(exec, raw, dark, result);
                            }
                          });
  }

  Operation operator()(const FilterStep& step) const {
    return into_new_image("filtered frames",
                          [plan = FilterPlan<Exec>(m_exec, m_shape, step.options)](
                              const Exec& exec, const Frames& frames, const Frames& result) {
                            filter(exec, frames, result, plan);
                          });
  }

  Operation operator()(const ConvertStep& step) const {
    return into_new_image("converted frames",
                          [step](const Exec& exec, const Frames& frames, const Frames& result) {
                            convert(exec, frames, result, step.options);
                          });
  }

  Operation operator()(const StretchStep& step) const {
    const PercentilePlan<Exec> plan(
        m_exec, {.percents = {0, step.percents[0], step.percents[1], 100}, .finite_only = true});
    // In f32, a narrow range far from 0 would lose its grey levels.
    const Image<double> wide("widened frame", with_frames(m_shape, 1));
    const Kokkos::View<double*> levels("levels", 4 * m_shape.frames);
    return into_new_image("stretched frames", [plan, wide, levels](const Exec& exec, const Frames& frames,
                                                                   const Frames& result) {
      for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
        percentiles(exec, frames.frame(frame), Kokkos::subview(levels, std::pair(4 * frame, 4 * frame + 4)),
                    plan);
      }
      const std::vector<double> found = detail::values_on_host(exec, levels);
      for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
        convert(exec, frames.frame(frame), wide);
        convert(exec, wide, result.frame(frame),
                stretching(std::span(found).subspan(4 * frame).first<4>(), result.type()));
      }
    });
  }

  Operation operator()(const RepairStep& step) const {
    const std::optional<Calibration>& file = m_pass.stages.front().mask;
    return into_new_image("repaired frames",
                          [step, mask = load_mask(m_exec, file, m_shape)](
                              const Exec& exec, const Frames& frames, const Frames& result) {
                            repair(exec, frames, mask, result, step.options);
                          });
  }

  Operation operator()(const MedianStep& step) const {
    return into_new_image("medians", [step](const Exec& exec, const Frames& frames, const Frames& result) {
      const MedianOptions& window = step.options;
      if (!step.threshold) return median(exec, frames, result, window);
      despeckle(exec, frames, result, {*step.threshold, window.size, window.border, window.border_value});
    });
  }

  Operation operator()(const BinStep& step) const {
    return into_new_image("binned frames",
                          [step](const Exec& exec, const Frames& frames, const Frames& result) {
                            bin(exec, frames, result, step.options);
                          });
  }

  Operation operator()(const ResizeStep& step) const {
    return into_new_image("resized frames",
                          [step](const Exec& exec, const Frames& frames, const Frames& result) {
                            resize(exec, frames, result, step.options);
                          });
  }

  Operation operator()(const FftStep& step) const {
    const ElementType type = m_pass.result.type;
    return into_new_image(
        "transformed frames",
        [step, plan = FftPlan<Exec>(m_exec, m_shape, complex_type(type), step.options),
         imag = step.real_part ? Image<void>("imaginary parts", type, m_shape) : Image<void>()](
            const Exec& exec, const Frames& frames, const Frames& result) {
          if (step.real_part) {
            ifft(exec, frames, split_complex(result, imag.frame_range(0, frames.frames())), plan);
          } else if (step.inverse) {
            ifft(exec, frames, result, plan);
          } else {
            fft(exec, frames, result, plan);
          }
        });
  }

  Operation operator()(const SpectrumStep& step) const {
    const ElementType type = complex_type(m_pass.result.type);
    return into_new_image("power spectra", [step, plan = FftPlan<Exec>(m_exec, m_shape, type),
                                            spectra = Image<void>("spectra", type, m_shape)](
                                               const Exec& exec, const Frames& frames, const Frames& result) {
      const Frames spectrum = spectra.frame_range(0, frames.frames());
      fft(exec, frames, spectrum, plan);
      power_spectrum(exec, spectrum, result, step.options);
    });
  }

  Operation operator()(const BandpassStep& step) const {
    const FftPlan<Exec> plan(m_exec, m_shape, m_pass.result.type);
    const Image<void> gains("gains", real_type(m_pass.result.type),
                            {.rows = m_shape.rows, .cols = plan.spectrum_shape().cols});
    butterworth(m_exec, gains, m_shape, step.options);
    return into_new_image("band-passed frames",
                          [plan, gains](const Exec& exec, const Frames& frames, const Frames& result) {
                            fourier_filter(exec, frames, gains, result, plan);
                          });
  }

 private:
  [[nodiscard]] Operation fused() const {
    PipelineOptions options;
    for (const Stage& stage : m_pass.stages) {
      if (const auto* step = std::get_if<CorrectStep>(&stage.step.action)) options.fill = step->options.fill;
      if (const auto* step = std::get_if<FilterStep>(&stage.step.action)) options.filter = step->options;
      if (const auto* step = std::get_if<ConvertStep>(&stage.step.action)) {
        options.scale = step->options.scale;
        options.offset = step->options.offset;
        options.rounding = step->options.rounding;
      }
    }
    return into_new_image("fused frames",
                          [options, dark = mean_of(&Stage::dark), flat = mean_of(&Stage::flat)](
                              const Exec& exec, const Frames& raw, const Frames& result) {
                            if (!flat.empty()) {
                              pipeline(exec, raw, dark, flat, result, options);
                            } else if (!dark.empty()) {
                              pipeline(exec, raw, dark, result, options);
                            } else {
                              pipeline(exec, raw, result, options);
                            }
                          });
  }

  /// Empty unless the pass starts with a correct that has this frame.
  [[nodiscard]] Image<void> mean_of(std::optional<Calibration> Stage::* frame) const {
    const Stage& stage = m_pass.stages.front();
    const std::optional<Calibration>& calibration = stage.*frame;
    return calibration ? mean_frame(m_exec, *calibration, stage.result) : Image<void>();
  }

  template <class Call>
  Operation into_new_image(const char* label, const Call& call) const {
    return
        [exec = m_exec, call, image = Image<void>(label, m_pass.result.type, m_shape)](const Frames& frames) {
          const Frames result = image.frame_range(0, frames.frames());
          call(exec, frames, result);
          return result;
        };
  }

  Exec m_exec;
  Pass m_pass;
  Shape m_shape;
};

std::string explanation_of(const Pass& pass, const std::vector<std::string>& kernels) {
  std::string line = pass.name() + ':';
  for (const std::string& kernel : kernels) line += ' ' + kernel;
  return line + (kernels.empty() ? " no kernel\n" : "\n");
}

}  // namespace

std::string run_stages(const Job& job, Writer& output, bool explain) {
  const Exec exec;
  const Contents input = job.input.reader->contents();
  const Contents result = job.result();
  const std::vector<Pass> passes = plan_passes(job);
  std::int64_t bytes_per_frame = input.frame_bytes();
  for (const Pass& pass : passes) bytes_per_frame += pass.bytes_per_frame();
  const std::int64_t block = frames_per_block(input.shape.frames, bytes_per_frame);

  std::vector<Operation> operations;
  operations.reserve(passes.size());
  for (const Pass& pass : passes) operations.push_back(OperationMaker(exec, pass, block).make());
  const Buffer on_host(job.input.path, block * result.frame_bytes());
  std::string explanation;
  for_each_block(exec, job.input, block, [&](Frames frames, std::int64_t /*first*/) {
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const auto run_pass = [&] { frames = operations[i](frames); };
      if (explain) {
        explanation += explanation_of(passes[i], kernels_of(run_pass));
      } else {
        run_pass();
      }
    }
    explain = false;
    write_block(exec, frames, on_host, output);
  });
  return explanation;
}

}  // namespace kopix::cli
