#include "job/steps/align.hpp"

#include <cmath>
#include <optional>

#include <kopix/registration.hpp>
#include <kopix/resample.hpp>

#include "job/workspace.hpp"

namespace kopix::job {
namespace {

/// Finds the shifts of blocks of frames, and adds them to a step's matches.
class Matcher {
 public:
  Matcher(const Align& step, Workspace& workspace)
      : m_stack(workspace.stage().input),
        m_matches(step.matches),
        m_shifts(workspace.values<Shift>("shifts", workspace.shape().frames)),
        m_qualities(workspace.values<double>("qualities", workspace.shape().frames)) {
    const std::int64_t block = workspace.shape().frames;
    // The step judges the qualities itself.
    const RegistrationOptions options{.rounds = step.registration.rounds, .min_quality = 0};
    m_plan = workspace.hold(
        RegistrationPlan<Exec>::workspace_bytes(m_stack.shape, block), [&](const Device& device) {
          std::optional<RegistrationPlan<Exec>> plan;
          device.look.for_each_block({step.reference, 1}, [&](const Frames& reference, const Part& /*part*/) {
            plan.emplace(device.exec, without_alpha(reference, m_stack), block, options);
          });
          return plan.value();
        });
  }

  /// Where match() leaves a block's shifts on the device.
  [[nodiscard]] auto shifts_of(const Frames& block) const { return values_of(block, m_shifts); }

  void match(const Exec& exec, const Frames& block) const {
    find_shifts(exec, without_alpha(block, m_stack), shifts_of(block), values_of(block, m_qualities),
                *m_plan);
    const std::vector<Shift> found = values_on_host(exec, shifts_of(block));
    const std::vector<double> how_well = values_on_host(exec, values_of(block, m_qualities));
    for (std::size_t frame = 0; frame < found.size(); ++frame)
      m_matches->push_back({found[frame], how_well[frame]});
  }

 private:
  const Contents& m_stack;
  std::shared_ptr<std::vector<FrameMatch>> m_matches;
  Kokkos::View<Shift*> m_shifts;
  Kokkos::View<double*> m_qualities;
  std::shared_ptr<const RegistrationPlan<Exec>> m_plan;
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
    matches[frame].shift = {NAN, NAN};
    if (++unmatched <= most_named)
      named += text(named.empty() ? "frame " : ", frame ", frame, " (quality ", matches[frame].quality, ')');
  }
  const bool none_matched = matched.size() == 1;
  if (unmatched == 0 || (step.skip_bad && !none_matched)) return matched;
  fail(step.input_name, named, unmatched > most_named ? text(" and ", unmatched - most_named, " more") : "",
       " did not match the reference; ",
       none_matched ? "no frame did, so try another --reference" : "leave such frames out with --skip-bad",
       ", or lower --min-quality from ", step.registration.min_quality);
}

/// Shifts each block as soon as it is matched, and fails at the end if a frame did not match.
Operation in_one_pass(const Align& step, Workspace& workspace) {
  Operation operation = filling([matcher = Matcher(step, workspace), how = step.shifting](
                                    const Exec& exec, const Frames& frames, const Frames& result) {
    matcher.match(exec, frames);
    shift(exec, frames, matcher.shifts_of(frames), result, how);
  });
  workspace.on_device([&](const Device& device) {
    operation.finish = [&step, &ranks = device.ranks, frames = workspace.stage().input.shape.frames] {
      judge(step, ranks, frames);
    };
  });
  return operation;
}

/// Matches all frames in a first look, since the output must know how many it gets.
Operation skipping_bad(const Align& step, Workspace& workspace) {
  const std::int64_t frames = workspace.stage().input.shape.frames;
  const Matcher matcher(step, workspace);
  const auto kept = std::make_shared<std::vector<Shift>>();
  workspace.on_device([&](const Device& device) {
    device.look.for_each_block(device.ranks.share_of(frames), [&](const Frames& block, const Part& /*part*/) {
      matcher.match(device.exec, block);
    });
    const std::vector<std::int64_t> matched = judge(step, device.ranks, frames);
    for (const std::int64_t frame : matched) kept->push_back((*step.matches)[frame].shift);
    device.look.keep_only(matched);
  });
  return {[matcher, kept, how = step.shifting](const Exec& exec, const Frames& block, const Frames& room,
                                               const Part& part) {
    Kokkos::deep_copy(
        exec, matcher.shifts_of(block),
        Kokkos::View<const Shift*, Kokkos::HostSpace>(&(*kept)[part.frames.first], block.frames()));
    shift(exec, block, matcher.shifts_of(block), room, how);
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
