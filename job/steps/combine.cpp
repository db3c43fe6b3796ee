#include "job/steps/combine.hpp"

#include <tuple>

#include <kopix/astronomy.hpp>
#include <kopix/combine.hpp>

#include "job/running_totals.hpp"
#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// The groups set the order of a sum, so their length must not depend on the memory.
constexpr std::int64_t group_frames = 16;

/// As where pictures are added in compositing, a sum is no more than opaque.
Operation limiting_alpha(const Operation& sum, const Alpha& alpha, Workspace& workspace) {
  const OwnedFrames pair =
      workspace.image("alpha and its limit", ElementType::f64, {2, 1, workspace.shape().cols, 1});
  const std::int64_t length = workspace.stage().input.shape.frames;
  return {[=](const Exec& exec, const Frames& frames, const Frames& room, const Part& part) {
    sum.run(exec, frames, room, part);
    if (part.frames.end() < length) return room;
    copy(exec, room.channel(alpha.channel), pair.frame(0));
    fill(exec, pair.frame(1), alpha.opaque);
    combine(exec, pair, room.channel(alpha.channel), {.method = Combination::min});
    return room;
  }};
}

Operation in_groups(Combination method, Workspace& workspace) {
  const Contents& stack = workspace.stage().input;
  return {[&stack, totals = RunningTotals(workspace, method, stack.type,
                                          with_frames(workspace.shape(), group_frames))](
              const Exec& exec, const Frames& group, const Frames& room, const Part& part) {
    if (part.frames.first == 0) totals.reset(exec);
    totals.add_group(exec, group);
    if (part.frames.end() == stack.shape.frames) totals.finish(exec, stack, room);
    return room;
  }};
}

/// What --normalise adds.
struct Normalise : Step {
  Average method = Average::median;
  Path input_name;

  Effect plan(const StepInput& input) override {
    input_name = input.source().path;
    return {.shape = input.image().shape,
            .type = working_type(input.image().type),
            .values = Values::same_unit,
            .normalises = true};
  }

  /// Gives the level of the first of the frames.
  [[nodiscard]] double run_checked(const Exec& exec, const Frames& frames, const Frames& result,
                                   const Part& part, const NormalisePlan<Exec>& held) const {
    normalise(exec, frames, result, held);
    const std::vector<double> levels = values_on_host(exec, values_of(frames, held.levels()));
    for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
      if (levels[frame] > 0) continue;
      fail(input_name, "frame ", part.frames.first + frame, " cannot be normalised: its ",
           method == Average::mean ? "mean" : "median", " is ", levels[frame], ", and must be above 0");
    }
    return levels.front();
  }

  [[nodiscard]] Operation prepare(Workspace& workspace) const override {
    NormaliseOptions options{method};
    const Stage& stage = workspace.stage();
    workspace.briefly([&](Allocator& brief) {
      const Shape one = with_frames(workspace.shape(), 1);
      const auto held = brief.plan<NormalisePlan<Exec>>(one, options);
      const OwnedFrames unused = brief.image("normalised frame", stage.result.type, one);
      brief.on_device([&](const Device& device) {
        device.look.for_each_block({0, 1}, [&](const Frames& first, const Part& part) {
          options.level = run_checked(device.exec, without_alpha(first, stage.input), unused, part, *held);
        });
      });
    });
    return {[this, held = workspace.plan<NormalisePlan<Exec>>(workspace.shape(), options)](
                const Exec& exec, const Frames& frames, const Frames& room, const Part& part) {
      std::ignore = run_checked(exec, frames, room, part, *held);
      return room;
    }};
  }
};

}  // namespace

void Combine::declare(Params& params) {
  const Choices<Combination> methods{{"mean", Combination::mean}, {"median", Combination::median},
                                     {"sum", Combination::sum},   {"min", Combination::min},
                                     {"max", Combination::max},   {"sigma-clip", Combination::sigma_clip}};
  params.choice("method", options.method, methods, "NaN is skipped (default mean)");
  params.number("sigma", options.sigma,
                "sigma-clip drops values this many spreads from the median (default 3)");
  const Choices<Spread> spreads{{"mad", Spread::mad}, {"std", Spread::standard_deviation}};
  params.choice("spread", options.spread, spreads,
                "From the median absolute deviation, or the standard deviation (default mad)");
  params.count("rounds", options.rounds, "How often sigma-clip may do so (default 5)");
  params.average("normalise", normalising,
                 "First scale each frame to the first one's level, as for twilight flats");
}

Steps Combine::steps(const Given& given) const {
  if (options.method != Combination::sigma_clip &&
      (given.contains("sigma") || given.contains("spread") || given.contains("rounds"))) {
    throw UsageError("--sigma, --spread or --rounds requires --method sigma-clip");
  }
  if (options.sigma <= 0) throw UsageError("--sigma: must be above 0");
  if (!normalising) return one_step(*this);
  Normalise first;
  first.method = *normalising;
  return {one_step(first).front(), one_step(*this).front()};
}

Needs Combine::needs() const {
  const bool sorts = options.method == Combination::median || options.method == Combination::sigma_clip;
  return {.reach = Reach::pixels_of_all_frames, .group = sorts ? 0 : group_frames, .takes_alpha = true};
}

Effect Combine::plan(const StepInput& input) {
  ElementType type = input.image().type;
  if (options.method != Combination::min && options.method != Combination::max)
    type = options.method == Combination::sum ? ElementType::f64 : working_type(type);
  const bool sums = options.method == Combination::sum;
  const bool averages = options.method == Combination::mean;
  return {.shape = with_frames(input.image().shape, 1),
          .type = type,
          .values = sums ? Values::summed : Values::same_unit,
          .drops_frame_axis = true,
          .joining = sums ? Joining::sum : (averages ? Joining::mean : Joining::other)};
}

Operation Combine::prepare(Workspace& workspace) const {
  const Contents& stack = workspace.stage().input;
  std::int64_t group = needs().group;
  workspace.on_device([&](const Device& device) { group = device.holds_stack ? 0 : group; });
  const Operation operation =
      group > 0 && stack.shape.frames > group
          ? in_groups(options.method, workspace)
          : filling([how = options](const Exec& exec, const Frames& frames, const Frames& result) {
              combine(exec, frames, result, how);
            });
  return options.method == Combination::sum && stack.alpha
             ? limiting_alpha(operation, *stack.alpha, workspace)
             : operation;
}

}  // namespace kopix::job
