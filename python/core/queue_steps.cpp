#include <algorithm>

#include "job/resident_run.hpp"
#include "job/steps/align.hpp"
#include "job/steps/registry.hpp"
#include "job/steps/stats.hpp"
#include "python/core/space_queue.hpp"

namespace kopix::job {
namespace {

const std::vector<StepKind>& all_kinds() {
  static const std::vector<StepKind> all = [] {
    std::vector<StepKind> kinds = step_kinds();
    std::ranges::copy(stack_kinds(), std::back_inserter(kinds));
    return kinds;
  }();
  return all;
}

/// For a kernel or a footprint, which the package passes as gapless numbers on the host.
class WeightsReader final : public Reader {
 public:
  explicit WeightsReader(const Pixels& weights) : m_weights(weights) {}

  [[nodiscard]] Contents contents() const override {
    return {.shape = m_weights.shape, .type = m_weights.type};
  }
  void read(std::int64_t first, std::span<std::byte> frames) override {
    std::copy_n(static_cast<const std::byte*>(m_weights.data) + first * contents().frame_bytes(),
                frames.size(), frames.data());
  }

 private:
  Pixels m_weights;
};

/// Messages call it `name`.
Source source_of(const std::string& name, const Pixels& pixels, bool holds_weights) {
  if (pixels.shape.empty()) fail(name, "it is empty");
  Source source{name, nullptr, {.shape = pixels.shape, .type = pixels.type}};
  source.contents.changes.original = pixels.shape;
  if (holds_weights) {
    source.reader = std::make_shared<WeightsReader>(pixels);
  } else {
    source.resident = pixels;
  }
  return source;
}

/// Gives the params their values, and checks the rules that the tool leaves to its parser.
Given set_params(const Params& params, const python::StepCall& call) {
  Given given;
  for (const Param& param : params.all()) {
    const auto refuse = [&](const auto&... reason) { throw UsageError(text("--", param.name, reason...)); };
    if (const auto image = call.images.find(param.name); image != call.images.end() && param.set_image) {
      param.set_image([source = source_of(param.name, image->second, param.holds_weights)](
                          std::string_view /*role*/, const Shape& /*shape*/) { return source; });
    } else if (const auto value = call.texts.find(param.name); value != call.texts.end()) {
      if (!param.set || !param.set(value->second))
        refuse(": expected ", param.expected, ", not '", value->second, "'");
    } else {
      if (param.is_required) refuse(" is required");
      continue;
    }
    if (!param.needs.empty() && !given.contains(param.needs)) refuse(" requires --", param.needs);
    if (given.contains(param.excludes)) refuse(" excludes --", param.excludes);
    given.insert(param.name);
  }
  return given;
}

Job job_for(const python::StepCall& call) {
  const auto kind =
      std::ranges::find_if(all_kinds(), [&](const StepKind& each) { return each.about.name == call.name; });
  if (kind == all_kinds().end()) throw UsageError("there is no step " + call.name);
  Params params;
  const TakeSteps take = kind->declare(params);
  std::vector<NamedStep> steps;
  for (const auto& step : take(set_params(params, call))) steps.push_back({kind->about.name, step});
  Source input = source_of("array", call.input, false);
  input.contents.has_frame_axis = call.has_frame_axis;
  input.contents.has_channel_axis = call.has_channel_axis;
  return plan_job(input, steps);
}

}  // namespace

std::vector<python::StepDeclaration> declare_steps() {
  std::vector<python::StepDeclaration> all;
  for (const StepKind& kind : all_kinds()) {
    Params params;
    const TakeSteps take = kind.declare(params);
    all.push_back({kind.about.name, kind.about.summary, kind.about.result_type, {}});
    for (const Param& param : params.all())
      all.back().options.push_back({param.name, param.help, param.value_name, param.set_image != nullptr,
                                    param.holds_weights, param.is_required});
  }
  return all;
}

Contents describe_step(const python::StepCall& call) {
  return job_for(call).result();
}

python::StepReport SpaceQueue::run_step(const python::StepCall& call, const Pixels& output) {
  const Frames input = frames_of(call.input);
  const Frames result = output.shape.empty() ? Frames() : frames_of(output);
  PlanKey key(call.name, call.input.shape, call.input.type);
  for (const auto& [name, value] : call.texts) key.add(name, value);
  const void* const found = call.images.empty() ? m_plans.find(*this, key) : nullptr;
  if (found != nullptr) return {static_cast<const ResidentRun*>(found)->run(m_exec, input, result), {}, {}};

  const auto made = std::make_shared<const ResidentRun>(m_exec, job_for(call), input);
  python::StepReport report{made->run(m_exec, input, result), {}, {}};
  const Step* const step = made->job().stages.back().step.get();
  if (const auto* const stats = dynamic_cast<const Stats*>(step)) report.statistics = *stats->found;
  if (const auto* const align = dynamic_cast<const Align*>(step)) {
    for (const FrameMatch& match : *align->matches)
      report.matches.push_back(
          {match.motion.shift.row, match.motion.shift.col, match.quality, match.motion.degrees});
  }
  // What holds anything of the caller's pixels cannot serve another call.
  if (call.images.empty() && !made->has_looked() && !report.statistics) {
    m_plans.add(*this, std::move(key), made, made->bytes());
  } else if (made->bytes() > 0) {
    wait();
  }
  return report;
}

}  // namespace kopix::job
