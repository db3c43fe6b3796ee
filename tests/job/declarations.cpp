// What must hold for every kind of step, tried on the example that it declares.

#include <doctest/doctest.h>

#include <string>

#include <kopix/copy.hpp>
#include <kopix/transfer.hpp>

#include "../support/fences.hpp"
#include "in_memory.hpp"
#include "job/steps/registry.hpp"
#include "job/workspace.hpp"
#include "steps_of.hpp"

namespace kopix::job {
namespace {

namespace tools = Kokkos::Tools::Experimental;

/// What Kokkos reports while this exists.
class KokkosLog {
 public:
  KokkosLog() {
    held = peak = allocations = fences = 0;
    tools::set_allocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
          peak = std::max(peak, held += static_cast<std::int64_t>(bytes));
          // On CUDA, Kokkos reports an allocation of no bytes for every team launch.
          allocations += bytes > 0 ? 1 : 0;
        });
    tools::set_deallocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
          held -= static_cast<std::int64_t>(bytes);
        });
    tools::set_begin_fence_callback([](const char* label, std::uint32_t, std::uint64_t*) {
      fences += testing::is_kokkos_own_fence(label) ? 0 : 1;
    });
  }
  KokkosLog(const KokkosLog&) = delete;
  KokkosLog& operator=(const KokkosLog&) = delete;
  ~KokkosLog() { tools::set_callbacks(m_before); }

  static inline std::int64_t held, peak, allocations, fences;

 private:
  tools::EventSet m_before = tools::get_callbacks();
};

/// Kokkos puts a header before each allocation.
constexpr std::int64_t most_header_bytes = 256;
/// While a plan is made it may use small tables, which the overhead beside --memory covers. A frame is
/// larger.
constexpr std::int64_t most_table_bytes = 300'000;

void check_example(const StepKind& kind, bool may_wait) {
  CAPTURE(std::string(kind.about.name));
  const Shape shape{3, 400, 520, 1};
  const auto input = std::make_shared<MemoryReader>(shape);
  const Job job = plan_job(source_of(input), steps_of(kind, kind.about.example));
  REQUIRE(job.stages.size() == 1);
  const Stage& stage = job.stages.front();
  const Exec exec;
  const Ranks alone;
  const Image<void> frames("frames", ElementType::f32, shape);
  const Image<void> room("room", stage.result.type, stage.result.shape);
  upload(exec, HostFrames(input->values.data(), ElementType::f32, shape, dense_strides(shape)), frames);
  const auto look = [&](const IndexRange& range, const FirstLook::Visit& visit) {
    visit(frames.frame_range(range.first, range.count), {range, {0, shape.rows}});
  };
  const Device device{exec, alone, {look, nullptr}};

  const Part all{{0, shape.frames}, {0, shape.rows}, {0, stage.result.shape.rows}};
  // Kokkos keeps scratch memory of its own from a kernel's first launch, so this goes before the log.
  Workspace rehearsal(stage, stage.result.shape, &device);
  stage.step->prepare(rehearsal).run(exec, frames, room, all);

  const KokkosLog log;
  Workspace counter(stage, stage.result.shape, nullptr);
  (void)stage.step->prepare(counter);
  CHECK(KokkosLog::allocations == 0);

  Workspace workspace(stage, stage.result.shape, &device);
  const Operation operation = stage.step->prepare(workspace);
  CHECK(workspace.footprint().peak == counter.footprint().peak);
  CHECK(KokkosLog::held <= counter.footprint().kept + KokkosLog::allocations * most_header_bytes);
  CHECK(KokkosLog::peak <= counter.footprint().peak + most_table_bytes);

  const std::int64_t earlier = KokkosLog::allocations + KokkosLog::fences;
  const Frames result = operation.run(exec, frames, room, all);
  if (!may_wait) CHECK(KokkosLog::allocations + KokkosLog::fences == earlier);
  CHECK(result.shape() == stage.result.shape);
  CHECK(result.type() == stage.result.type);

  std::vector<float> after(shape.elements());
  download(exec, frames, HostFrames(after.data(), ElementType::f32, shape, dense_strides(shape)));
  exec.fence();
  CHECK(after == input->values);
}

}  // namespace

TEST_SUITE("declarations") {
  TEST_CASE(
      "a step counts its memory, gives what it planned, keeps its input, and neither allocates nor waits") {
    for (const StepKind& kind : step_kinds()) check_example(kind, false);
  }

  TEST_CASE("so does the step of a command, which may wait for its numbers") {
    for (const StepKind& kind : stack_kinds()) check_example(kind, true);
  }
}

}  // namespace kopix::job
