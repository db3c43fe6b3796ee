// The steps that take a Fourier transform.

#include <kopix/bandpass.hpp>
#include <kopix/copy.hpp>
#include <kopix/fft.hpp>
#include <kopix/spectrum.hpp>

#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// For a plan whose memory does not depend on its options.
template <class Plan, class Options>
std::shared_ptr<const Plan> hold_plan(Workspace& workspace, ElementType type, const Options& options) {
  const Shape& shape = workspace.shape();
  return workspace.hold(Plan::workspace_bytes(shape, type),
                        [&](const Device& device) { return Plan(device.exec, shape, type, options); });
}

void declare_norm(Params& params, FftOptions& options) {
  const Choices<FftNorm> norms{
      {"backward", FftNorm::backward}, {"ortho", FftNorm::ortho}, {"forward", FftNorm::forward}};
  params.choice("norm", options.norm, norms, "Which transform divides, as in NumPy (default backward)");
}

Effect transform_to(ElementType type, const StepInput& input) {
  return {
      .shape = input.image().shape, .type = type, .mixes_neighbours = true, .geometry = Geometry::spectrum};
}

struct FourierStep : Step {
  [[nodiscard]] Needs needs() const override { return {.takes_complex = true}; }
};

struct Fft : FourierStep {
  static constexpr About about{"fft", "Give each frame's complex spectrum, for a file or for ifft",
                               "ifft --real", "complex"};
  FftOptions options;

  void declare(Params& params) { declare_norm(params, options); }
  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }

  Effect plan(const StepInput& input) override {
    return transform_to(complex_type(input.image().type), input);
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return filling([held = hold_plan<FftPlan<Exec>>(workspace, workspace.stage().result.type, options)](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      fft(exec, frames, result, *held);
    });
  }
};

struct Ifft : FourierStep {
  static constexpr About about{"ifft", "Invert fft", "--real", "complex; with --real, working"};
  bool real_part = false;
  FftOptions options;

  void declare(Params& params) {
    params.flag("real", real_part, "Keep only the real part");
    declare_norm(params, options);
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }

  Effect plan(const StepInput& input) override {
    const ElementType type = input.image().type;
    return transform_to(real_part ? working_type(type) : complex_type(type), input);
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    const ElementType type = workspace.stage().result.type;
    const auto held = hold_plan<FftPlan<Exec>>(workspace, complex_type(type), options);
    if (!real_part) {
      return filling([held](const Exec& exec, const Frames& frames, const Frames& result) {
        ifft(exec, frames, result, *held);
      });
    }
    return filling([held, imag = workspace.image("imaginary parts", type, workspace.shape())](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      ifft(exec, frames, split_complex(result, imag.frame_range(0, frames.frames())), *held);
    });
  }
};

struct Spectrum : FourierStep {
  static constexpr About about{"spectrum", "Give each frame's power spectrum, with frequency 0 in the middle",
                               "--log", "working"};
  PowerOptions options{.centred = true};

  void declare(Params& params) { params.flag("log", options.log, "Give ln(1 + power)"); }
  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }

  Effect plan(const StepInput& input) override {
    if (input.last_step() == Fft::about.name)
      fail<UsageError>(input.source().path, "spectrum does its own transform; leave out the fft before it");
    return transform_to(working_type(input.image().type), input);
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    const Contents& image = workspace.stage().result;
    const ElementType type = complex_type(image.type);
    Operation operation =
        filling([how = options, held = hold_plan<FftPlan<Exec>>(workspace, type, FftOptions{}),
                 spectra = workspace.image("spectra", type, workspace.shape())](
                    const Exec& exec, const Frames& frames, const Frames& result) {
          const Frames spectrum = spectra.frame_range(0, frames.frames());
          fft(exec, frames, spectrum, *held);
          power_spectrum(exec, spectrum, result, how);
        });
    // The input's alpha says nothing of a frequency.
    operation.make_alpha = [opaque = image.alpha.value_or(Alpha{}).opaque](
                               const Exec& exec, const Frames& /*alpha*/, const Frames& result) {
      fill(exec, result, opaque);
    };
    return operation;
  }
};

struct Bandpass : FourierStep {
  static constexpr About about{"bandpass", "Keep a band of frequencies", "--low 0.01 --high 0.2",
                               "working; complex stays complex"};
  BandpassOptions options;

  void declare(Params& params) {
    params.number("low", options.low, "Damp what is slower than this, in cycles per pixel");
    params.number("high", options.high, "Damp what is faster than this; 0.5 is the fastest along an axis");
    params.count("order", options.order, "The steepness of the Butterworth edges (default 2)");
  }

  [[nodiscard]] Steps steps(const Given& given) const {
    require_one_of(given, {"low", "high"});
    validate(options);
    return one_step(*this);
  }

  Effect plan(const StepInput& input) override {
    const ElementType type = input.image().type;
    return {.shape = input.image().shape,
            .type = is_complex(type) ? type : working_type(type),
            .values = Values::same_unit,
            .mixes_neighbours = true};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    return filling([held = hold_plan<BandpassPlan<Exec>>(workspace, workspace.stage().result.type, options)](
                       const Exec& exec, const Frames& frames, const Frames& result) {
      bandpass(exec, frames, result, *held);
    });
  }
};

}  // namespace

std::vector<StepKind> fourier_steps() {
  return {kind_of<Fft>(), kind_of<Ifft>(), kind_of<Spectrum>(), kind_of<Bandpass>()};
}

}  // namespace kopix::job
