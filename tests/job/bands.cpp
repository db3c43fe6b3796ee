// Chains of real steps give the same bits in bands of any height, down to those that no cap would choose.

#include <doctest/doctest.h>

#include <array>
#include <random>

#include <kopix/transfer.hpp>

#include "common/failure.hpp"
#include "job/traversal/pass_chain.hpp"
#include "steps_of.hpp"

namespace kopix::job {
namespace {

using Random = std::minstd_rand;

std::int64_t between(Random& random, std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random() % (high - low + 1));
}

/// The name and the options of a step that takes an image with so many rows.
std::pair<std::string, std::string> any_step(Random& random, std::int64_t rows) {
  constexpr std::array borders{"reflect", "mirror", "nearest", "constant", "wrap", "wrap", "wrap"};
  constexpr std::array methods{"nearest", "linear", "area"};
  const std::string border = text(" --border ", borders.at(random() % borders.size()));
  const std::int64_t size = between(random, 1, 9);
  const std::int64_t row = between(random, 0, rows - 1);
  const std::vector<std::pair<std::string, std::string>> steps{
      {"crop", text("--rows ", row, "::", size % 3 + 1)},
      {"crop", text("--rows ", row, "::-", size % 3 + 1)},
      {"flip", "--vertical"},
      {"rotate", "--degrees 180"},
      {"box", text("--size ", size, border)},
      {"gaussian", text("--sigma ", size, border)},
      {"filter", "--vertical 0.1,0.7,0.3,0.9" + border},
      {"median", text("--size ", size | 1, size % 3 == 0 ? "x1" : "", border)},
      {"bin", text("--factor ", std::min<std::int64_t>(rows, size % 2 + 1))},
      {"resize", text("--rows ", between(random, 1, 90), " --cols 150 --method ", methods.at(size % 3))},
      {"convert", "--type f64 --scale 0.37"}};
  return steps[random() % steps.size()];
}

/// Does what a stream would, for a stack of one frame.
std::vector<std::byte> result_of(const Job& job, const Cut& cut) {
  const Exec exec;
  const Ranks alone;
  const Resources resources{alone, Budget(1, 1)};
  const Device device{exec, alone};
  PassChain chain(job, resources, cut);
  chain.prepare(&device);
  const Contents& input = job.input.contents;
  const Contents& result = chain.result();
  const Buffer from("input", input.frame_bytes());
  const Buffer to("result", result.frame_bytes());
  job.input.read(0, from.all());
  const Image<void> block("block", input.type, chain.input_block(1));
  const Image<void> outgoing("outgoing", result.type, chain.result_block(1));
  for (std::int64_t band = 0; band < chain.bands(); ++band) {
    const Trip trip = chain.trip({0, 1}, band);
    std::int64_t used = 0;
    for (const IndexRange& rows : trip.rows.front()) {
      upload(exec, rows_of(host_view(from, input.type, input.shape), rows),
             rows_of(block, {used, rows.count}));
      used += rows.count;
    }
    chain.run(exec, block, trip, outgoing);
    const IndexRange& rows = trip.result.rows;
    if (rows.count > 0)
      download(exec, rows_of(outgoing, {0, rows.count}),
               rows_of(host_view(to, result.type, result.shape), rows));
  }
  exec.fence();
  return {to.all().begin(), to.all().end()};
}

}  // namespace

TEST_SUITE("bands") {
  TEST_CASE("any chain of local steps gives the same bits in bands") {
    Random random(3);
    const std::vector<StepKind> kinds = step_kinds();
    for (int round = 0; round < 200; ++round) {
      const Source input = source_of(
          std::make_shared<MemoryReader>(Shape{1, between(random, 1, 120), 150, round % 5 == 0 ? 3 : 1}));
      std::vector<std::pair<std::string, std::string>> chain;
      std::string command = text(input.contents.shape);
      const auto plan = [&] {
        std::vector<NamedStep> steps;
        for (const auto& [name, options] : chain) {
          const auto kind =
              std::ranges::find(kinds, name, [](const StepKind& one) { return one.about.name; });
          for (const NamedStep& step : steps_of(*kind, options)) steps.push_back(step);
        }
        return plan_job(input, steps);
      };
      if (round % 3 == 0)
        chain.emplace_back("correct",
                           round % 2 == 0 ? "--dark a --flat b" : "--master-flat a --bad-pixels b");
      for (std::int64_t left = between(random, 1, 5); left > 0; --left) {
        const auto& [name, options] = chain.emplace_back(any_step(random, plan().result().shape.rows));
        command += text(' ', name, ' ', options);
      }
      if (round % 7 == 0) chain.emplace_back("transpose", "");
      const Job job = plan();
      const std::int64_t band_rows = between(random, 1, 9);
      INFO("round ", round, ": ", command, " in bands of ", band_rows);
      const std::vector<Pass> passes = plan_passes(job);
      const std::size_t local =
          std::ranges::find_if(passes, [](const Pass& pass) { return !pass.window(); }) - passes.begin();
      CHECK((result_of(job, {.local_passes = local, .band_rows = band_rows}) == result_of(job, {})));
    }
  }
}

}  // namespace kopix::job
