#include "job/operations.hpp"

#include <optional>
#include <variant>

#include <kopix/kopix.hpp>

#include "job/calibration.hpp"
#include "job/stretch.hpp"

namespace kopix::cli {
namespace {

/// Allocates what a pass needs for blocks of some length.
class OperationMaker {
 public:
  OperationMaker(const Exec& exec, const Pass& pass, const Shape& shape, const FirstLook& look)
      : m_exec(exec), m_pass(pass), m_shape(shape), m_look(look) {}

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
    return filling([options = step.options, plan = load_calibration(m_exec, m_pass.stages.front())](
                       const Exec& exec, const Frames& raw, const Frames& result) {
      correct(exec, raw, result, plan, options);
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
    return make_stretch(m_exec, step, m_pass.stages.front().input, m_shape, m_look);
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
    return filling([plan = BandpassPlan<Exec>(m_exec, m_shape, m_pass.result.type, step.options)](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      bandpass(exec, frames, result, plan);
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
    const Stage& first = m_pass.stages.front();
    if (!is_one_of<CorrectStep>(first.step.action)) {
      return filling([options](const Exec& exec, const Frames& raw, const Frames& result) {
        pipeline(exec, raw, result, options);
      });
    }
    return filling([options, plan = load_calibration(m_exec, first)](const Exec& exec, const Frames& raw,
                                                                     const Frames& result) {
      pipeline(exec, raw, result, plan, options);
    });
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
  const FirstLook& m_look;
};

/// What OperationMaker allocates for a step, but for darks, flats and masks.
struct Workspace {
  Shape shape;
  ElementType type;

  std::int64_t operator()(const FilterStep& step) const {
    return static_cast<std::int64_t>(FilterPlan<Exec>::workspace_bytes(shape, step.options));
  }
  std::int64_t operator()(const StretchStep& step) const { return stretch_bytes(step, shape); }
  std::int64_t operator()(const FftStep& step) const {
    return fourier_bytes(complex_type(type)) + (step.real_part ? image_bytes(type, shape) : 0);
  }
  std::int64_t operator()(const SpectrumStep& /*step*/) const {
    return fourier_bytes(complex_type(type)) + image_bytes(complex_type(type), shape);
  }
  std::int64_t operator()(const BandpassStep& /*step*/) const {
    return static_cast<std::int64_t>(BandpassPlan<Exec>::workspace_bytes(shape, type));
  }
  std::int64_t operator()(const auto& /*step*/) const { return 0; }

  [[nodiscard]] std::int64_t fourier_bytes(ElementType signal) const {
    return static_cast<std::int64_t>(FftPlan<Exec>::workspace_bytes(shape, signal));
  }
};

/// Passes that only move or interpolate pixels treat alpha like any channel.
bool leaves_alpha_out(const Pass& pass) {
  return pass.result.alpha && !pass.stages.empty() &&
         !is_one_of<CropStep, TurnStep, ResizeStep>(pass.stages[0].step.action);
}

/// Gives the result's alpha, after a pass that has left it out.
void carry_alpha(const Exec& exec, const Stage& first, const Alpha& wanted, Frames from, Frames to) {
  if (is_complex(from.type())) from = from.real();
  if (is_complex(to.type())) {
    fill(exec, to.imag(), 0);
    to = to.real();
  }
  if (is_one_of<SpectrumStep>(first.step.action)) return fill(exec, to, wanted.opaque);
  if (const auto* step = std::get_if<BinStep>(&first.step.action))
    return bin(exec, from, to, {step->options.factor});
  convert(exec, from, to, {.scale = wanted.opaque / first.input.alpha.value_or(wanted).opaque});
}

}  // namespace

Operation make_operation(const Exec& exec, const Pass& pass, std::int64_t block, const FirstLook& look) {
  if (!leaves_alpha_out(pass))
    return OperationMaker(exec, pass, with_frames(pass.result.shape, block), look).make();
  const Shape shape = with_frames(pass.result.data_shape(), block);
  return [exec, on_data = OperationMaker(exec, pass, shape, look).make(), first = pass.stages.front(),
          alpha = pass.result.alpha.value_or(Alpha{})](const Frames& frames, const Frames& room) {
    on_data(frames.channel_range(0, alpha.channel), room.channel_range(0, alpha.channel));
    carry_alpha(exec, first, alpha, frames.channel(alpha.channel), room.channel(alpha.channel));
    return room;
  };
}

Footprint footprint_of(const Pass& pass, std::int64_t block) {
  Footprint footprint;
  for (const Stage& stage : pass.stages) {
    footprint.kept += std::visit(Workspace{with_frames(stage.result.data_shape(), block), stage.result.type},
                                 stage.step.action);
    if (is_one_of<CorrectStep>(stage.step.action)) footprint += calibration_footprint(stage);
    if (const auto& mask = stage.mask) footprint += mask_footprint(*mask);
  }
  return footprint;
}

}  // namespace kopix::cli
