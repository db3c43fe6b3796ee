#include "job/steps/align.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include <kopix/registration.hpp>
#include <kopix/resample.hpp>
#include <kopix/rotation.hpp>
#include <kopix/warp.hpp>

#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// The same places, without the last bits that going through a map has added.
Motion rounded(const Motion& motion) {
  const auto to_part = [](double value, double parts) { return 0 + std::round(parts * value) / parts; };
  return {{to_part(motion.shift.row, 1e3), to_part(motion.shift.col, 1e3)}, to_part(motion.degrees, 1e4)};
}

template <class Plan, class... Rest>
std::shared_ptr<const Plan> plan_for_reference(const Align& step, const Contents& stack, Allocator& allocator,
                                               std::size_t bytes, const Rest&... rest) {
  return allocator.hold(bytes, [&](const Device& device) {
    std::optional<Plan> plan;
    device.look.for_each_block({step.reference, 1}, [&](const Frames& reference, const Part& /*part*/) {
      plan.emplace(device.exec, without_alpha(reference, stack), rest...);
    });
    return plan.value();
  });
}

/// The step judges the qualities itself.
RegistrationOptions without_gate(const Align& step) {
  return {.rounds = step.registration.rounds, .min_quality = 0};
}

/// How a frame would match with --rotation.
struct Turn {
  std::int64_t frame;
  double degrees;
  double quality;
};

/// Up to five of the numbers below `count`, evenly spread from the first to the last.
std::set<std::int64_t> a_few_of(std::int64_t count) {
  const std::int64_t last = count - 1;
  return {0, last / 4, last / 2, 3 * last / 4, last};
}

/// A field that has turned a little still matches by a shift, but its stack is blurred towards the corners. A
/// turn is slow to find, so the step looks for one in a few frames. It gives those that show an angle.
std::vector<Turn> unasked_turns(const Align& step, const Contents& stack, Allocator& allocator,
                                const std::set<std::int64_t>& frames) {
  // A frame that matches both as it is and when turned further than this is symmetric.
  constexpr double most_degrees = 15;
  const Shape& shape = stack.shape;
  std::vector<Turn> turns;
  if (step.turns || step.registration.min_quality == 0 || shape.frames == 1 ||
      std::min(shape.rows, shape.cols) < least_rotation_side)
    return turns;
  allocator.briefly([&](Allocator& brief) {
    const auto plan = plan_for_reference<RotationPlan<Exec>>(
        step, stack, brief, RotationPlan<Exec>::workspace_bytes(shape), without_gate(step));
    const auto map = brief.values<AffineMap>("maps", 1);
    const auto quality = brief.values<double>("qualities", 1);
    brief.on_device([&](const Device& device) {
      for (const std::int64_t frame : frames) {
        if (frame == step.reference) continue;
        device.look.for_each_block({frame, 1}, [&](const Frames& one, const Part& /*part*/) {
          find_rotations(device.exec, without_alpha(one, stack), map, quality, *plan);
          const Turn turn{frame, motion_of(values_on_host(device.exec, map)[0], shape).degrees,
                          values_on_host(device.exec, quality)[0]};
          if (turn.quality >= step.registration.min_quality && std::abs(turn.degrees) < most_degrees)
            turns.push_back(turn);
        });
      }
    });
  });
  return turns;
}

/// Noise, or a few features that move by themselves, also suggest angles. So this throws only if the frames
/// turn at a steady rate, or if the most turned one matches far better with its angle.
void refuse_turns(const Align& step, const Shape& shape, const std::vector<Turn>& turns) {
  constexpr double most_pixels = 2.5;
  constexpr double clear_gain = 0.15;
  if (turns.empty()) return;
  const Turn most = std::ranges::max(turns, {}, [](const Turn& turn) { return std::abs(turn.degrees); });
  const double degrees = std::abs(most.degrees);
  const double rate = most.degrees / static_cast<double>(most.frame - step.reference);
  const auto keeps_rate = [&](const Turn& turn) {
    return std::abs(turn.degrees - rate * static_cast<double>(turn.frame - step.reference)) < degrees / 7;
  };
  const bool is_steady = turns.size() >= 3 && std::ranges::all_of(turns, keeps_rate);
  const bool matches_better = most.quality > (*step.matches)[most.frame].quality + clear_gain;
  const double radius = std::hypot(static_cast<double>(shape.rows), static_cast<double>(shape.cols)) / 2;
  const double at_corners = degrees * std::numbers::pi / 180 * radius;
  if (at_corners > most_pixels && (is_steady || matches_better)) {
    fail(step.input_name, "frame ", most.frame, " has turned by ", std::round(100 * degrees) / 100,
         " degrees, so a shift leaves its corners ", std::lround(at_corners),
         " pixels off; give --rotation, or --min-quality 0 to take every shift as it is");
  }
}

/// Finds how blocks of up to `block` frames have moved, and adds that to a step's matches.
class Matcher {
 public:
  Matcher(const Align& step, const Contents& stack, std::int64_t block, Allocator& allocator)
      : m_step(step),
        m_stack(stack),
        m_shifts(allocator.values<Shift>("shifts", block)),
        m_maps(allocator.values<AffineMap>("maps", block)),
        m_qualities(allocator.values<double>("qualities", block)) {
    if (step.turns) {
      m_rotations = plan_for_reference<RotationPlan<Exec>>(
          step, stack, allocator, RotationPlan<Exec>::workspace_bytes(stack.shape), without_gate(step));
    } else {
      m_plan = plan_for_reference<RegistrationPlan<Exec>>(
          step, stack, allocator, RegistrationPlan<Exec>::workspace_bytes(stack.shape, block), block,
          without_gate(step));
    }
  }

  /// Gives the block's matches, which last until the next call.
  [[nodiscard]] std::span<const FrameMatch> match(const Exec& exec, const Frames& block) const {
    const Frames data = without_alpha(block, m_stack);
    const auto qualities = values_of(block, m_qualities);
    std::vector<FrameMatch>& all = *m_step.matches;
    if (m_rotations) {
      find_rotations(exec, data, values_of(block, m_maps), qualities, *m_rotations);
      for (const AffineMap& map : values_on_host(exec, values_of(block, m_maps)))
        all.push_back({rounded(motion_of(map, m_stack.shape)), 0, map});
    } else {
      find_shifts(exec, data, values_of(block, m_shifts), qualities, *m_plan);
      for (const Shift& shift : values_on_host(exec, values_of(block, m_shifts))) all.push_back({{shift}});
    }
    const std::span<FrameMatch> own = std::span(all).last(block.frames());
    const std::vector<double> how_well = values_on_host(exec, qualities);
    for (std::size_t frame = 0; frame < own.size(); ++frame) own[frame].quality = how_well[frame];
    return own;
  }

 private:
  const Align& m_step;
  const Contents& m_stack;
  DeviceValues<Shift> m_shifts;
  DeviceValues<AffineMap> m_maps;
  DeviceValues<double> m_qualities;
  /// It has one of these two.
  std::shared_ptr<const RegistrationPlan<Exec>> m_plan;
  std::shared_ptr<const RotationPlan<Exec>> m_rotations;
};

/// Moves matched frames onto the reference.
class Mover {
 public:
  Mover(const Align& step, Workspace& workspace)
      : m_step(step),
        m_shifts(workspace.values<Shift>("shifts", workspace.shape().frames)),
        m_maps(workspace.values<AffineMap>("maps", workspace.shape().frames)) {}

  void move(const Exec& exec, const Frames& block, std::span<const FrameMatch> matches,
            const Frames& result) const {
    const ShiftOptions& how = m_step.shifting;
    if (m_step.turns) {
      warp(exec, block, sent(exec, matches, m_maps, [](const FrameMatch& match) { return match.map; }),
           result, WarpOptions{1, how.border, how.border_value});
    } else {
      shift(exec, block,
            sent(exec, matches, m_shifts, [](const FrameMatch& match) { return match.motion.shift; }), result,
            how);
    }
  }

 private:
  /// Gives pick(match) of each match, at the start of `room`. It waits.
  template <class Value, class Pick>
  static DeviceValues<Value> sent(const Exec& exec, std::span<const FrameMatch> matches,
                                  const DeviceValues<Value>& room, const Pick& pick) {
    std::vector<Value> values(matches.size());
    std::ranges::transform(matches, values.begin(), pick);
    const DeviceValues<Value> first(room.data(), values.size());
    Kokkos::deep_copy(exec, first,
                      Kokkos::View<const Value*, Kokkos::HostSpace>(values.data(), values.size()));
    exec.fence("kopix::job::matches");
    return first;
  }

  const Align& m_step;
  DeviceValues<Shift> m_shifts;
  DeviceValues<AffineMap> m_maps;
};

/// Gives every rank all the matches, and returns the frames that matched the reference. Throws unless the
/// others may be left out, and more than the reference remains.
std::vector<std::int64_t> judge(const Align& step, const Ranks& ranks, std::int64_t frames) {
  constexpr std::int64_t most_named = 5;
  std::vector<FrameMatch>& matches = *step.matches;
  ranks.gather(matches);
  matches.resize(frames);
  ranks.broadcast(std::span(matches));
  std::vector<std::int64_t> matched;
  std::int64_t unmatched = 0;
  std::string named;
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    if (frame == step.reference || matches[frame].quality >= step.registration.min_quality) {
      matched.push_back(frame);
      continue;
    }
    matches[frame].motion = {{NAN, NAN}, NAN};
    if (++unmatched <= most_named)
      named += text(named.empty() ? "frame " : ", frame ", frame, " (quality ", matches[frame].quality, ')');
  }
  const bool none_matched = matched.size() == 1;
  if (unmatched == 0 || (step.skip_bad && !none_matched)) return matched;
  fail(step.input_name, named, unmatched > most_named ? text(" and ", unmatched - most_named, " more") : "",
       " did not match the reference; ",
       none_matched ? "no frame did, so try another --reference" : "leave such frames out with --skip-bad",
       step.turns ? "" : ", give --rotation if the field has turned", ", or lower --min-quality from ",
       step.registration.min_quality);
}

/// Moves each block as soon as it is matched, and fails at the end if a frame did not match.
Operation in_one_pass(const Align& step, Workspace& workspace) {
  const Contents& stack = workspace.stage().input;
  const Shape& shape = stack.shape;
  const std::vector<Turn> turns = unasked_turns(step, stack, workspace, a_few_of(shape.frames));
  Operation operation =
      filling([matcher = Matcher(step, stack, workspace.shape().frames, workspace),
               mover = Mover(step, workspace)](const Exec& exec, const Frames& frames, const Frames& result) {
        mover.move(exec, frames, matcher.match(exec, frames), result);
      });
  workspace.on_device([&](const Device& device) {
    operation.finish = [&step, &ranks = device.ranks, turns, shape] {
      judge(step, ranks, shape.frames);
      refuse_turns(step, shape, turns);
    };
  });
  return operation;
}

/// Matches all frames in a first look, since the output must know how many it gets.
Operation skipping_bad(const Align& step, Workspace& workspace) {
  const Contents& stack = workspace.stage().input;
  const std::int64_t frames = stack.shape.frames;
  std::vector<std::int64_t> matched{step.reference};
  workspace.briefly([&](Allocator& brief) {
    const Matcher matcher(step, stack, workspace.shape().frames, brief);
    brief.on_device([&](const Device& device) {
      device.look.for_each_block(device.ranks.share_of(frames),
                                 [&](const Frames& block, const Part& /*part*/) {
                                   std::ignore = matcher.match(device.exec, block);
                                 });
      matched = judge(step, device.ranks, frames);
    });
  });
  std::set<std::int64_t> tried;
  for (const std::int64_t index : a_few_of(std::ssize(matched))) tried.insert(matched[index]);
  refuse_turns(step, stack.shape, unasked_turns(step, stack, workspace, tried));
  const auto kept = std::make_shared<std::vector<FrameMatch>>();
  workspace.on_device([&](const Device& device) {
    for (const std::int64_t frame : matched) kept->push_back((*step.matches)[frame]);
    device.look.keep_only(matched);
  });
  return {[mover = Mover(step, workspace), kept](const Exec& exec, const Frames& block, const Frames& room,
                                                 const Part& part) {
    mover.move(exec, block, std::span(*kept).subspan(part.frames.first, block.frames()), room);
    return room;
  }};
}

}  // namespace

void Align::declare(Params& params) {
  const auto parse_index = [](const std::string& value) {
    const std::optional<std::int64_t> index = parse_integer(value);
    return index >= 0 ? index : std::nullopt;
  };
  params.parsed("reference", reference, parse_index, "N", "a frame's number, from 0",
                "The frame that stays in place (default 0)");
  params.flag("rotation", turns, "Also find how far each frame has turned, by any angle");
  params.flag("skip-bad", skip_bad, "Leave out the frames that do not match, and do not fail");
  params.number("min-quality", registration.min_quality,
                "The poorest match that counts, from 0 to 1 (default 0.4)");
  params.count("rounds", registration.rounds,
               "How often to refine the shifts; broad features need more (default 5)");
  params.border(shifting, "(default: NaN)");
}

Steps Align::steps(const Given& given) {
  if (given.contains("border-value") && !given.contains("border"))
    throw UsageError("--border-value requires --border constant");
  if (given.contains("border") && !given.contains("border-value")) shifting.border_value = 0;
  check_border(shifting);
  if (registration.min_quality < 0 || registration.min_quality > 1)
    throw UsageError("--min-quality: must be from 0 to 1");
  return one_step(*this);
}

Effect Align::plan(const StepInput& input) {
  const Contents& stack = input.image();
  input_name = input.source().path;
  if (reference >= stack.shape.frames)
    fail<UsageError>(input_name, "--reference is ", reference, ", but the frames are 0 to ",
                     stack.shape.frames - 1);
  return {.shape = stack.shape,
          .type = working_type(stack.type),
          .values = Values::same_unit,
          .mixes_neighbours = true,
          .reference = reference};
}

Operation Align::prepare(Workspace& workspace) const {
  return skip_bad ? skipping_bad(*this, workspace) : in_one_pass(*this, workspace);
}

}  // namespace kopix::job
