#include "python/core/runtime.hpp"

#include <pthread.h>

#include <chrono>
#include <future>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include <kopix/error.hpp>
#include <kopix/version.hpp>

#include "common/failure.hpp"
#include "python/core/kokkos_lifetime.hpp"

namespace kopix::python {
namespace {

namespace nb = nanobind;

constexpr bool has_gpu = !gpu_back_end.empty();

struct Runtime {
  Runtime() {
    // A child gets the mutex in the state of the moment, but not the thread that holds it.
    pthread_atfork([] { runtime().turn.lock(); }, [] { runtime().turn.unlock(); },
                   [] {
                     runtime().is_forked = runtime().gpu.has_value();
                     runtime().calls = 0;
                     runtime().turn.unlock();
                   });
  }

  /// It is never destroyed, since a handle may outlive the static objects.
  static Runtime& runtime() {
    static auto* const only = new Runtime();
    return *only;
  }

  /// The GIL guards these two.
  int calls = 0;
  bool has_ended = false;

  /// It guards the rest.
  std::mutex turn;
  /// Kokkos is running if this is set. It is 0 in a build without a GPU.
  std::optional<int> gpu;
  /// Whether this process is a fork of the one that started Kokkos.
  bool is_forked = false;
  PlanCache plans;
  std::map<const QueueHandle*, std::unique_ptr<Queue>> queues;
};

/// Needs the turn.
void run_with_kokkos(const Runtime& state, const std::function<void()>& work) {
  if (!state.is_forked) {
    const KeptGpu callers(state.gpu);
    return work();
  }
  if (has_gpu)
    throw std::runtime_error("a GPU does not survive a fork; start the process with multiprocessing's spawn");
  // OpenMP would wait for the forking thread's team, which the child lacks. A new thread gets a new one.
  std::async(std::launch::async, work).get();
}

void in_turn(const std::function<void(Runtime&)>& work) {
  Runtime& state = Runtime::runtime();
  if (state.has_ended) throw std::runtime_error("kopix has ended, since the interpreter is exiting");
  // The call counts until it has the GIL again, which a thread cannot get once the interpreter has gone.
  ++state.calls;
  const std::unique_ptr<int, void (*)(int*)> counted(&state.calls, [](int* calls) { --*calls; });
  const nb::gil_scoped_release released;
  const std::scoped_lock lock(state.turn);
  run_with_kokkos(state, [&] { work(state); });
}

std::unique_ptr<Queue> queue_for(Runtime& state, std::optional<int> gpu,
                                 std::optional<std::uintptr_t> stream) {
  if (!state.gpu) state.gpu = start_kokkos(gpu);
  if (gpu && gpu != state.gpu)
    throw UsageError(text("the array is on GPU ", *gpu,
                          ", but kopix uses one GPU in a process, and has started on ", *state.gpu));
  if constexpr (has_gpu) {
    if (!gpu) return job_on_host::make_queue(std::nullopt, state.plans);
  }
  return job::make_queue(stream, state.plans);
}

}  // namespace

void with_plans(const std::function<void(PlanCache&)>& work) {
  in_turn([&](Runtime& state) { work(state.plans); });
}

void shut_down() {
  Runtime& state = Runtime::runtime();
  if (std::exchange(state.has_ended, true)) return;
  while (state.calls > 0) {
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const std::scoped_lock lock(state.turn);
  if (!state.gpu || (has_gpu && state.is_forked)) return;
  run_with_kokkos(state, [&] {
    state.plans.clear();
    state.queues.clear();
    end_kokkos();
  });
}

QueueHandle::QueueHandle(std::optional<int> gpu, std::optional<std::uintptr_t> stream, nb::object owner)
    : m_gpu(gpu), m_stream(stream), m_owner(std::move(owner)) {
  if (gpu && !has_gpu)
    throw nb::type_error(
        "the array is on a GPU, but this kopix was built without one; move it to the host, or build kopix "
        "with a Kokkos for the GPU");
}

QueueHandle::~QueueHandle() {
  Runtime& state = Runtime::runtime();
  // No holder of the turn needs the GIL, so waiting with it is safe.
  const std::scoped_lock lock(state.turn);
  auto own = state.queues.extract(this);
  if (own.empty()) return;
  if (has_gpu && state.is_forked) {
    [[maybe_unused]] const Queue* const unusable = own.mapped().release();
    return;
  }
  const KeptGpu callers(state.gpu);
  state.plans.clear(own.mapped().get());
  own.mapped().reset();
}

void QueueHandle::run(const std::function<void(Queue&)>& work) const {
  in_turn([&](Runtime& state) {
    auto own = state.queues.find(this);
    if (own == state.queues.end()) own = state.queues.emplace(this, queue_for(state, m_gpu, m_stream)).first;
    const std::unique_ptr<PlanCache, void (*)(PlanCache*)> trimmed(&state.plans,
                                                                   [](PlanCache* plans) { plans->trim(); });
    try {
      work(*own->second);
    } catch (const OutOfMemory&) {
      // Memory is taken before any pixel is written, so the call can be repeated.
      if (state.plans.bytes() == 0) throw;
      state.plans.clear();
      work(*own->second);
    }
  });
}

}  // namespace kopix::python
