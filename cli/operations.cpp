#include "operations.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <variant>
#include <vector>

#include <kopix/kopix.hpp>

#include "calibration.hpp"

namespace kopix::cli {
namespace {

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

PercentileOptions levels_of(const StretchStep& step) {
  return {.percents = {0, step.percents[0], step.percents[1], 100}, .finite_only = true};
}

/// Allocates what a pass needs for blocks of some length.
class OperationMaker {
 public:
  OperationMaker(const Exec& exec, const Pass& pass, std::int64_t block)
      : m_exec(exec), m_pass(pass), m_shape(with_frames(pass.result.shape, block)) {}

  [[nodiscard]] Operation make() const {
    if (m_pass.stages.size() > 1) return fused();
    if (m_pass.stages.size() == 1) return std::visit(*this, m_pass.stages[0].step.action);
    return filling(
        [](const Exec& exec, const Frames& frames, const Frames& result) { copy(exec, frames, result); });
  }

  Operation operator()(const CropStep& crop) const {
    return [crop, shape = m_shape](const Frames& frames, const Frames& /*room*/) {
      return frames.roi(crop.rows.begin, crop.cols.begin, shape.rows, shape.cols);
    };
  }

  Operation operator()(const TurnStep& turn) const {
    return [turn](Frames frames, const Frames& /*room*/) {
      if (turn.transposed) frames = frames.transposed();
      if (turn.flips.horizontal) frames = frames.flipped_horizontally();
      return turn.flips.vertical ? frames.flipped_vertically() : frames;
    };
  }

  Operation operator()(const CorrectStep& step) const {
    return filling([step, dark = mean_of(&Stage::dark), flat = mean_of(&Stage::flat)](
                       const Exec& exec, const Frames& raw, const Frames& result) {
      if (step.flat) {
        correct(exec, raw, dark, flat, result, step.options);
      } else {
        correct(exec, raw, dark, result);
      }
    });
  }

  Operation operator()(const FilterStep& step) const {
    return filling([plan = FilterPlan<Exec>(m_exec, m_shape, step.options)](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      filter(exec, frames, result, plan);
    });
  }

  Operation operator()(const ConvertStep& step) const {
    return filling([step](const Exec& exec, const Frames& frames, const Frames& result) {
      convert(exec, frames, result, step.options);
    });
  }

  Operation operator()(const StretchStep& step) const {
    const PercentilePlan<Exec> plan(m_exec, levels_of(step));
    // In f32, a narrow range far from 0 would lose its grey levels.
    const Image<double> wide("widened frame", with_frames(m_shape, 1));
    const Kokkos::View<double*> levels("levels", 4 * m_shape.frames);
    return filling([plan, wide, levels](const Exec& exec, const Frames& frames, const Frames& result) {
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
    return filling([step, mask = load_mask(m_exec, file, m_shape)](const Exec& exec, const Frames& frames,
                                                                   const Frames& result) {
      repair(exec, frames, mask, result, step.options);
    });
  }

  Operation operator()(const MedianStep& step) const {
    return filling([step](const Exec& exec, const Frames& frames, const Frames& result) {
      const MedianOptions& window = step.options;
      if (!step.threshold) return median(exec, frames, result, window);
      despeckle(exec, frames, result, {*step.threshold, window.size, window.border, window.border_value});
    });
  }

  Operation operator()(const BinStep& step) const {
    return filling([step](const Exec& exec, const Frames& frames, const Frames& result) {
      bin(exec, frames, result, step.options);
    });
  }

  Operation operator()(const ResizeStep& step) const {
    return filling([step](const Exec& exec, const Frames& frames, const Frames& result) {
      resize(exec, frames, result, step.options);
    });
  }

  Operation operator()(const FftStep& step) const {
    const ElementType type = m_pass.result.type;
    return filling([step, plan = FftPlan<Exec>(m_exec, m_shape, complex_type(type), step.options),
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
    return filling(
        [step, plan = FftPlan<Exec>(m_exec, m_shape, type), spectra = Image<void>("spectra", type, m_shape)](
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
    return filling([plan, gains](const Exec& exec, const Frames& frames, const Frames& result) {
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
    return filling([options, dark = mean_of(&Stage::dark), flat = mean_of(&Stage::flat)](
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
  [[nodiscard]] Operation filling(const Call& call) const {
    return [exec = m_exec, call](const Frames& frames, const Frames& room) {
      call(exec, frames, room);
      return room;
    };
  }

  Exec m_exec;
  Pass m_pass;
  Shape m_shape;
};

/// What OperationMaker allocates for a step, but for darks, flats and masks.
struct Workspace {
  Shape shape;
  ElementType type;

  std::int64_t operator()(const FilterStep& step) const {
    return static_cast<std::int64_t>(FilterPlan<Exec>::workspace_bytes(shape, step.options));
  }
  std::int64_t operator()(const StretchStep& step) const {
    return static_cast<std::int64_t>(PercentilePlan<Exec>::workspace_bytes(levels_of(step))) +
           image_bytes(ElementType::f64, with_frames(shape, 1)) +
           2 * image_bytes(ElementType::f64, {.frames = shape.frames, .rows = 1, .cols = 4});
  }
  std::int64_t operator()(const FftStep& step) const {
    return fourier_bytes(complex_type(type)) + (step.real_part ? image_bytes(type, shape) : 0);
  }
  std::int64_t operator()(const SpectrumStep& /*step*/) const {
    return fourier_bytes(complex_type(type)) + image_bytes(complex_type(type), shape);
  }
  std::int64_t operator()(const BandpassStep& /*step*/) const {
    return fourier_bytes(type) + image_bytes(real_type(type), {.rows = shape.rows, .cols = shape.cols});
  }
  std::int64_t operator()(const auto& /*step*/) const { return 0; }

  [[nodiscard]] std::int64_t fourier_bytes(ElementType signal) const {
    return static_cast<std::int64_t>(FftPlan<Exec>::workspace_bytes(shape, signal));
  }
};

}  // namespace

Operation make_operation(const Exec& exec, const Pass& pass, std::int64_t block) {
  return OperationMaker(exec, pass, block).make();
}

Footprint footprint_of(const Pass& pass, std::int64_t block) {
  Footprint footprint;
  for (const Stage& stage : pass.stages) {
    footprint.kept +=
        std::visit(Workspace{with_frames(stage.result.shape, block), stage.result.type}, stage.step.action);
    for (const std::optional<Calibration>& file : {stage.dark, stage.flat}) {
      if (file) footprint += mean_frame_footprint(*file, stage.result);
    }
    if (const auto& mask = stage.mask) footprint += mask_footprint(*mask);
  }
  return footprint;
}

}  // namespace kopix::cli
