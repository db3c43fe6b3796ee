// The step that changes the type.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <kopix/convert.hpp>
#include <kopix/histogram.hpp>
#include <kopix/levels.hpp>

#include "job/steps/registry.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// `levels` are the least value, the two percentiles and the greatest; the outer two stand in if the
/// percentiles are equal. If those are too, the one value is black.
StretchOptions stretch_between(std::span<const double, 4> levels, Curve curve) {
  for (const auto& [low, high] : {std::pair(levels[1], levels[2]), std::pair(levels[0], levels[3])}) {
    if (high - low > 1e-300 && high - low < 1e300) return {low, high, curve};
  }
  const double level = std::abs(levels[0]) < 1e300 ? levels[0] : 0;
  return {level, level + std::abs(level) + 1, curve};
}

std::optional<std::array<double, 2>> parse_percents(const std::string& given) {
  const std::vector<double> ends = parse_numbers(given).value_or(std::vector<double>());
  if (ends.size() != 2 || ends[0] < 0 || ends[0] >= ends[1] || ends[1] > 100) return std::nullopt;
  return std::array{ends[0], ends[1]};
}

/// What --auto gives.
struct Stretch : Step {
  ElementType type = ElementType::u8;
  std::array<double, 2> percents{0.5, 99.5};
  bool per_frame = false;
  Curve curve = Curve::linear;

  Effect plan(const StepInput& input) override {
    return {.shape = input.image().shape,
            .type = type,
            .window = RowWindow{},
            .rescales_alpha = true,
            .is_for_display = true};
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    const PercentileOptions wanted{.percents = {0, percents[0], percents[1], 100}, .finite_only = true};
    const bool has_one_frame = workspace.stage().input.shape.frames == 1;
    if (!per_frame && !has_one_frame) return by_stack(workspace, wanted);
    return workspace.band_rows() ? by_bands(workspace, wanted) : by_frame(workspace, wanted);
  }

  /// The percentiles of some frames of the step's input, from a first look.
  static std::vector<double> levels_of(const Device& device, const Contents& stack, const IndexRange& frames,
                                       const PercentileOptions& wanted,
                                       const SumCounts& sum_counts = nullptr) {
    const auto for_each_part = [&](const auto& count) {
      device.look.for_each_block(
          frames, [&](const Frames& block, const Part& /*part*/) { count(without_alpha(block, stack)); });
    };
    return percentiles_of_parts(device.exec, stack.type, for_each_part, wanted, sum_counts);
  }

  [[nodiscard]] Operation by_stack(Workspace& workspace, const PercentileOptions& wanted) const {
    // The counts pass through the host on their way to the other ranks.
    const std::size_t bytes = 2 * PercentilePlan<Exec>::workspace_bytes(wanted);
    const Contents& stack = workspace.stage().input;
    const auto levels = workspace.hold(bytes, [&](const Device& device) {
      return levels_of(device, stack, device.ranks.share_of(stack.shape.frames), wanted,
                       [&](std::span<std::int64_t> counts) { device.ranks.sum(counts); });
    });
    return filling([levels, how = curve](const Exec& exec, const Frames& frames, const Frames& result) {
      stretch(exec, frames, result, stretch_between(std::span(*levels).first<4>(), how));
    });
  }

  /// Each rank looks at all frames by itself, since another may have the memory to do without a first look.
  [[nodiscard]] Operation by_bands(Workspace& workspace, const PercentileOptions& wanted) const {
    const Contents& stack = workspace.stage().input;
    const std::size_t bytes =
        PercentilePlan<Exec>::workspace_bytes(wanted) + stack.shape.frames * sizeof(std::array<double, 4>);
    const auto levels = workspace.hold(bytes, [&](const Device& device) {
      std::vector<std::array<double, 4>> found(stack.shape.frames);
      for (std::int64_t frame = 0; frame < stack.shape.frames; ++frame)
        std::ranges::copy(levels_of(device, stack, {frame, 1}, wanted), found[frame].begin());
      return found;
    });
    return {
        [levels, how = curve](const Exec& exec, const Frames& frames, const Frames& room, const Part& part) {
          for (std::int64_t frame = 0; frame < frames.frames(); ++frame)
            stretch(exec, frames.frame(frame), room.frame(frame),
                    stretch_between((*levels)[part.frame(frame, std::ssize(*levels))], how));
          return room;
        }};
  }

  [[nodiscard]] Operation by_frame(Workspace& workspace, const PercentileOptions& wanted) const {
    const auto held = workspace.plan<PercentilePlan<Exec>>(wanted);
    const auto levels = workspace.values<double>("levels", 4 * workspace.shape().frames);
    return filling([held, levels, how = curve](const Exec& exec, const Frames& frames, const Frames& result) {
      for (std::int64_t frame = 0; frame < frames.frames(); ++frame)
        percentiles(exec, frames.frame(frame), Kokkos::subview(levels, std::pair(4 * frame, 4 * frame + 4)),
                    *held);
      const std::vector<double> found = values_on_host(exec, levels);
      for (std::int64_t frame = 0; frame < frames.frames(); ++frame)
        stretch(exec, frames.frame(frame), result.frame(frame),
                stretch_between(std::span(found).subspan(4 * frame).first<4>(), how));
    });
  }
};

struct Convert : Step {
  static constexpr About about{"convert", "Scale, round and clamp to another type", "--type u8 --scale 255",
                               "as given; with --auto, u8 by default"};
  ElementType type = ElementType::u8;
  ConvertOptions options;
  bool truncates = false;
  bool is_automatic = false;
  Stretch stretch;

  void declare(Params& params) {
    params.type("type", type, false, "The new type; with --auto, u8 by default");
    params.flag("auto", is_automatic, "Stretch the stack between two percentiles, to fill the type");
    params.flag("per-frame", stretch.per_frame, "For --auto: give each frame a scale of its own").needs =
        "auto";
    params
        .parsed("percentiles", stretch.percents, parse_percents, "LOW,HIGH",
                "LOW,HIGH with 0 <= LOW < HIGH <= 100", "For --auto (default 0.5,99.5)")
        .needs = "auto";
    const Choices<Curve> curves{{"linear", Curve::linear}, {"asinh", Curve::asinh}};
    params
        .choice("stretch", stretch.curve, curves,
                "For --auto: asinh shows faint and bright things together (default linear)")
        .needs = "auto";
    params.number("scale", options.scale, "Multiplies each value (default 1)").excludes = "auto";
    params.number("offset", options.offset, "Is added after scaling (default 0)").excludes = "auto";
    params.flag("truncate", truncates, "Round towards zero, not to the nearest").excludes = "auto";
  }

  [[nodiscard]] Steps steps(const Given& given) {
    require_one_of(given, {"type", "auto"});
    stretch.type = type;
    if (truncates) options.rounding = Rounding::truncate;
    return is_automatic ? one_step(stretch) : one_step(*this);
  }

  [[nodiscard]] Needs needs() const override { return {.takes_any_axes = true}; }

  Effect plan(const StepInput& input) override {
    // A narrower type may round and clamp.
    const ElementType from = input.image().type;
    const bool is_exact = type == from || type == working_type(from) || type == ElementType::f64;
    const Values unscaled = is_exact ? Values::same : Values::same_unit;
    return {.shape = input.image().shape,
            .type = type,
            .values = options.scale == 1 && options.offset == 0 ? unscaled : Values::rescaled,
            .window = RowWindow{},
            .rescales_alpha = is_integer(type)};
  }

  [[nodiscard]] Operation prepare(Workspace& /*workspace*/) const override {
    return filling_or_linking([how = options](const Exec& exec, const Frames& frames,
                                              const Frames& result) { convert(exec, frames, result, how); },
                              [how = options, to = type](Chain<Exec>& chain) { chain.convert(to, how); });
  }

  [[nodiscard]] Fusable fusable() const override { return plain_link; }
};

}  // namespace

std::vector<StepKind> convert_steps() {
  return {kind_of<Convert>()};
}

}  // namespace kopix::job
