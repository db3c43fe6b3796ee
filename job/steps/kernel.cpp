// The steps that apply a kernel of two or three axes.

#include <cmath>
#include <numeric>

#include <kopix/convert.hpp>
#include <kopix/convolve.hpp>
#include <kopix/derivatives.hpp>
#include <kopix/transfer.hpp>

#include "job/calibration/weights_file.hpp"
#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

struct Correlate : Step {
  static constexpr About about{"correlate", "Correlate with your own kernel", "--kernel kernel.tif",
                               "working"};
  ImageOpener open;
  KernelOptions options;

  void declare(Params& params) {
    params.weights("kernel", open, "The weights, of which number n / 2 along each axis lies on the pixel")
        .is_required = true;
    params.border(options);
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const {
    check_border(options);
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override {
    return window_needs(options.weights.shape().frames, options.border);
  }
  [[nodiscard]] bool is_direct() const { return options.weights.shape().elements() <= max_direct_weights; }

  Effect plan(const StepInput& input) override {
    options.weights = read_kernel(input, open);
    const Shape& shape = options.weights.shape();
    const double gain = std::reduce(options.weights.values().begin(), options.weights.values().end());
    return {
        .shape = input.image().shape,
        .type = working_type(input.image().type),
        .values = std::abs(gain - 1) < 1e-6 ? Values::same_unit : Values::rescaled,
        // A transform's rounding depends on its size, so it gets whole frames.
        .window = is_direct() ? std::optional(RowWindow::centred(shape.rows, options.border)) : std::nullopt,
        .mixes_neighbours = shape.elements() > 1};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    if (is_direct()) {
      return filling_at_origin(options,
                               [](const Exec& exec, const Frames& frames, const Frames& result,
                                  const KernelOptions& how) { correlate(exec, frames, result, how); });
    }
    const Shape& size = options.weights.shape();
    const ElementType working = workspace.stage().result.type;
    const OwnedFrames given = workspace.image("kernel", ElementType::f64, size);
    const OwnedFrames kernel = workspace.image("kernel", working, size);
    const auto held = workspace.hold(
        CorrelationPlan<Exec>::workspace_bytes(workspace.shape(), working, size), [&](const Device& device) {
          upload(device.exec,
                 ImageView<const double, Kokkos::HostSpace>(options.weights.values().data(), size), given);
          convert(device.exec, given, kernel);
          return CorrelationPlan<Exec>(device.exec, workspace.shape(), working, kernel,
                                       {options.border, options.border_value});
        });
    return filling([held](const Exec& exec, const Frames& frames, const Frames& result) {
      correlate(exec, frames, result, *held);
    });
  }
};

template <bool IsGradient>
struct Differences : Step {
  DerivativeOptions options;

  void declare(Params& params) {
    params.flag("volume", options.volume, "Take the frames for a third axis");
    params.border(options);
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const {
    check_border(options);
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override { return window_needs(options.volume ? 3 : 1, options.border); }

  Effect plan(const StepInput& input) override {
    return {.shape = input.image().shape,
            .type = working_type(input.image().type),
            .window = RowWindow::centred(3, options.border),
            .mixes_neighbours = true};
  }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return filling_at_origin(options, [](const Exec& exec, const Frames& frames, const Frames& result,
                                         const DerivativeOptions& how) {
      IsGradient ? gradient(exec, frames, result, how) : laplace(exec, frames, result, how);
    });
  }
};

struct Gradient : Differences<true> {
  static constexpr About about{"gradient", "Give the magnitude of Sobel's gradient", "--border nearest",
                               "working"};
};

struct Laplace : Differences<false> {
  static constexpr About about{"laplace", "Add up the second differences along the axes", "--volume",
                               "working"};
};

}  // namespace

std::vector<StepKind> kernel_steps() {
  return {kind_of<Correlate>(), kind_of<Gradient>(), kind_of<Laplace>()};
}

}  // namespace kopix::job
