// The steps that change each pixel by itself, but for correct and convert.

#include <optional>
#include <type_traits>

#include <kopix/arithmetic.hpp>
#include <kopix/levels.hpp>

#include "job/calibration/operand.hpp"
#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

struct Multiply;

/// `Kind` has apply(exec, frames, operand, result), and link(chain, operand).
template <class Kind>
struct Arithmetic : Step {
  static constexpr About about = Kind::about;
  static constexpr bool takes_complex = std::is_same_v<Kind, Multiply>;
  std::optional<double> number;
  ImageOpener open;
  Calibration file;

  void declare(Params& params) {
    params
        .number_or_image("by", number, open,
                         "A number, or an image of which each axis fits the input's or has length 1")
        .is_required = true;
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }
  [[nodiscard]] Needs needs() const override {
    return {.takes_complex = takes_complex, .takes_any_axes = number.has_value()};
  }

  Effect plan(const StepInput& input) override {
    const ElementType own = input.image().type;
    if (!number) file = open_operand(input, open, takes_complex);
    const ElementType other = number ? own : file.source.contents.type;
    const ElementType working = working_type(own, other);
    return {input.image().shape, is_complex(own) || is_complex(other) ? complex_type(working) : working,
            Kind::values, RowWindow{}};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    if (number) {
      const double by = *number;
      return filling_or_linking(
          [by](const Exec& exec, const Frames& frames, const Frames& result) {
            if (!is_complex(frames.type())) return Kind::apply(exec, frames, by, result);
            Kind::apply(exec, frames.real(), by, result.real());
            Kind::apply(exec, frames.imag(), by, result.imag());
          },
          [by](Chain<Exec>& chain) { Kind::link(chain, by); });
    }
    const HeldOperand held(workspace, file);
    Operation operation{[held](const Exec& exec, const Frames& frames, const Frames& room, const Part& part) {
      Kind::apply(exec, frames, held.on(exec, part, frames.shape()), room);
      return room;
    }};
    operation.link = [held](Chain<Exec>& chain, const Exec& exec, const Part& part, const Shape& shape) {
      Kind::link(chain, held.on(exec, part, shape));
    };
    return operation;
  }

  [[nodiscard]] Fusable fusable() const override {
    return number ? plain_link : Fusable{.is_link = true, .images = 1, .images_wrap = false};
  }
};

struct Add {
  static constexpr About about{"add", "Add a number or an image", "--by 100", "working"};
  static constexpr Values values = Values::same_unit;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    add(arguments...);
  }

  template <class Operand>
  static void link(Chain<Exec>& chain, const Operand& operand) {
    chain.add(operand);
  }
};

struct Subtract {
  static constexpr About about{"subtract", "Subtract a number or an image", "--by dark.tif", "working"};
  static constexpr Values values = Values::same_unit;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    subtract(arguments...);
  }

  template <class Operand>
  static void link(Chain<Exec>& chain, const Operand& operand) {
    chain.subtract(operand);
  }
};

struct Multiply {
  static constexpr About about{"multiply", "Multiply by a number or an image", "--by 0.5",
                               "working; complex if either is"};
  static constexpr Values values = Values::rescaled;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    multiply(arguments...);
  }

  template <class Operand>
  static void link(Chain<Exec>& chain, const Operand& operand) {
    chain.multiply(operand);
  }
};

struct Divide {
  static constexpr About about{"divide", "Divide by a number or an image", "--by flat.tif", "working"};
  static constexpr Values values = Values::rescaled;

  template <class... Arguments>
  static void apply(const Arguments&... arguments) {
    divide(arguments...);
  }

  template <class Operand>
  static void link(Chain<Exec>& chain, const Operand& operand) {
    chain.divide(operand);
  }
};

struct Clip : Step {
  static constexpr About about{"clip", "Keep the values between two limits", "--low 0 --high 4095",
                               "unchanged"};
  ClipOptions options;

  void declare(Params& params) {
    params.number("low", options.low, "Smaller values become this one");
    params.number("high", options.high, "Greater values become this one");
  }

  [[nodiscard]] Steps steps(const Given& given) const {
    require_one_of(given, {"low", "high"});
    if (options.low > options.high) throw UsageError("--low: must not be above --high");
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override { return {.takes_any_axes = true}; }

  Effect plan(const StepInput& input) override {
    return {input.image().shape, input.image().type, Values::same_unit, RowWindow{}};
  }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return filling_or_linking([how = options](const Exec& exec, const Frames& frames,
                                              const Frames& result) { clip(exec, frames, result, how); },
                              [how = options](Chain<Exec>& chain) { chain.clip(how); });
  }

  [[nodiscard]] Fusable fusable() const override { return plain_link; }
};

struct Threshold : Step {
  static constexpr About about{"threshold", "Give 1 above a level, and 0 elsewhere", "--above 1000", "u8"};
  ThresholdOptions options;

  void declare(Params& params) {
    params.number("above", options.above, "The level; NaN gives 0").is_required = true;
  }
  [[nodiscard]] Steps steps(const Given& /*given*/) const { return one_step(*this); }
  [[nodiscard]] Needs needs() const override { return {.takes_any_axes = true}; }

  Effect plan(const StepInput& input) override {
    return {
        .shape = input.image().shape, .type = ElementType::u8, .window = RowWindow{}, .rescales_alpha = true};
  }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return filling_or_linking([how = options](const Exec& exec, const Frames& frames,
                                              const Frames& result) { threshold(exec, frames, result, how); },
                              [how = options](Chain<Exec>& chain) { chain.threshold(how); });
  }

  [[nodiscard]] Fusable fusable() const override { return plain_link; }
};

struct MinusLog : Step {
  static constexpr About about{"minus-log", "Give -ln of a transmission", "--floor 1e-4", "working"};
  MinusLogOptions options;

  void declare(Params& params) {
    params.number("floor", options.floor, "Smaller values count as this one (default 1e-6)");
  }

  [[nodiscard]] Steps steps(const Given& /*given*/) const {
    if (options.floor < 0) throw UsageError("--floor: must be 0 or more");
    return one_step(*this);
  }

  [[nodiscard]] Needs needs() const override { return {.takes_any_axes = true}; }

  Effect plan(const StepInput& input) override {
    return {input.image().shape, working_type(input.image().type), Values::rescaled, RowWindow{}};
  }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return filling_or_linking([how = options](const Exec& exec, const Frames& frames,
                                              const Frames& result) { minus_log(exec, frames, result, how); },
                              [how = options](Chain<Exec>& chain) { chain.minus_log(how); });
  }

  [[nodiscard]] Fusable fusable() const override { return plain_link; }
};

}  // namespace

std::vector<StepKind> pointwise_steps() {
  return {kind_of<Arithmetic<Add>>(),
          kind_of<Arithmetic<Subtract>>(),
          kind_of<Arithmetic<Multiply>>(),
          kind_of<Arithmetic<Divide>>(),
          kind_of<Clip>(),
          kind_of<Threshold>(),
          kind_of<MinusLog>()};
}

}  // namespace kopix::job
