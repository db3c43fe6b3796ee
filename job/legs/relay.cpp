#include "job/legs/relay.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "job/legs/interim_stack.hpp"
#include "job/legs/legs.hpp"
#include "job/legs/swapping_sink.hpp"
#include "job/passes.hpp"
#include "job/traversal/traversals.hpp"

namespace kopix::job {
namespace {

Traversal traversal_of(const Job& job) {
  if (job.stages.empty()) return by_copying();
  return job.stages.front().step->needs().all_frames() ? by_bands() : by_blocks();
}

/// A leg, as a job between the stacks that it reads and writes.
struct PlacedLeg {
  Job job;
  std::optional<Stage> swap;
  /// Null for the input and for the output.
  std::shared_ptr<InterimStack> from;
  std::shared_ptr<InterimStack> to;
};

/// Whether the result can take the place of the input, band by band.
bool works_in_place(const Leg& leg) {
  if (leg.swap || leg.stages.front().step->needs().reach != Reach::rows_of_all_frames) return false;
  const Stage& stage = leg.stages.front();
  return stage.input.type == stage.result.type && stage.input.shape == stage.result.shape;
}

class Relay {
 public:
  Relay(const Job& job, const std::vector<Leg>& legs, const Resources& resources, Sink& output)
      : m_resources(resources), m_output(output) {
    Source input = job.input;
    std::shared_ptr<InterimStack> from;
    for (const Leg& leg : legs) {
      std::shared_ptr<InterimStack> to;
      if (&leg != &legs.back())
        to = from && works_in_place(leg)
                 ? from
                 : std::make_shared<InterimStack>(input.path, leg.result(), resources);
      m_legs.push_back({{input, leg.stages}, leg.swap, from, to});
      if (to) input = {input.path, to, to->contents(), input.timings};
      from = to;
    }
  }

  std::string run() {
    const std::int64_t spare = m_resources.memory.spare_on_host(plain_bytes());
    std::string explanation;
    for (PlacedLeg& leg : m_legs) {
      explanation += run_leg(leg, spare);
      // That frees the stack which it has read. No rank is still reading it, unless this is the last leg.
      if (!leg.to) m_resources.ranks.wait();
      leg = {};
    }
    return explanation;
  }

 private:
  [[nodiscard]] Sink& sink_of(const PlacedLeg& leg) const { return leg.to ? *leg.to : m_output; }

  /// The most that a leg takes. If the cap is too low, it fails before any leg has run, and names one that
  /// suits all.
  [[nodiscard]] std::int64_t plain_bytes() const {
    std::int64_t most = 0;
    std::optional<TooLittleMemory> worst;
    for (const PlacedLeg& leg : m_legs) {
      try {
        most = std::max(most, traversal_of(leg.job).plain_bytes(leg.job, m_resources, &sink_of(leg)));
      } catch (const TooLittleMemory& failure) {
        if (!worst || failure.least > worst->least) worst = failure;
      }
    }
    if (worst) throw TooLittleMemory(*worst);
    return most;
  }

  /// The interim stacks, and what is gathered for a swap, may take `spare` bytes together.
  [[nodiscard]] std::string run_leg(const PlacedLeg& leg, std::int64_t spare) const {
    std::int64_t taken = leg.from ? leg.from->bytes_in_memory() : 0;
    if (leg.to && leg.to != leg.from) {
      leg.to->open(taken + leg.to->bytes() <= spare, m_output);
      taken += leg.to->bytes_in_memory();
    }
    std::optional<SwappingSink> swapping;
    if (leg.swap) {
      const std::int64_t useful = SwappingSink::useful_bytes(leg.swap->input);
      const std::int64_t gathered = std::min(useful, (spare - taken) / 2);
      // A few pieces are too little to matter to the cap.
      swapping.emplace(sink_of(leg), leg.swap->input, std::max(gathered, items_per_piece(1, useful)),
                       leg.job.input.path, *m_resources.workers);
      taken += gathered;
    }
    Resources rest = m_resources;
    rest.memory = m_resources.memory.without(taken);
    std::string explanation = traversal_of(leg.job).run(leg.job, rest, swapping ? &*swapping : &sink_of(leg));
    if (swapping) swapping->flush();
    if (leg.swap) explanation += explanation_of({{&*leg.swap, 1}, leg.swap->result}, {});
    if (leg.to) leg.to->publish();
    return explanation;
  }

  const Resources& m_resources;
  Sink& m_output;
  std::vector<PlacedLeg> m_legs;
};

}  // namespace

std::string run_legs(const Job& job, const Resources& resources, Sink* output) {
  const std::vector<Leg> legs = legs_of(job);
  if (legs.size() > 1 || (legs.size() == 1 && legs.front().swap))
    return Relay(job, legs, resources, *output).run();
  return traversal_of(job).run(job, resources, output) + (legs.empty() ? "(no steps): no kernel\n" : "");
}

}  // namespace kopix::job
