#include "common/workers.hpp"

#include <algorithm>
#include <exception>
#include <system_error>
#include <tuple>
#include <utility>

namespace kopix {
namespace {

/// How many tasks run beside this thread's, itself included, in the loops that it is in.
thread_local int tasks_at_once = 1;

}  // namespace

struct Workers::Loop {
  const Task& task;
  std::int64_t count;
  std::int64_t lane_bytes;
  int lanes;
  int tasks_at_once;
  std::atomic<std::int64_t> next = 0;
  int lanes_taken = 1;
  int helpers = 0;
  std::condition_variable has_no_helpers = {};
  std::exception_ptr failure = {};
  std::int64_t failed_task = INT64_MAX;
};

Workers::Workers(int threads, std::function<void()> on_start)
    : m_threads(threads), m_on_start(std::move(on_start)) {}

Workers::~Workers() {
  {
    const std::scoped_lock lock(m_mutex);
    m_is_ending = true;
  }
  m_has_loops.notify_all();
  for (std::thread& thread : m_started) thread.join();
}

std::int64_t Workers::spare_bytes() const {
  return m_allowance / 3 / tasks_at_once;
}

int Workers::lanes_for(std::int64_t lane_bytes) const {
  const std::int64_t threads = pieces_for(m_threads, tasks_at_once);
  return static_cast<int>(lane_bytes == 0 ? threads : std::min(threads, 1 + spare_bytes() / lane_bytes));
}

Timer Workers::time_unpacking() {
  return {m_timings, Activity::unpacking, std::min(tasks_at_once, m_threads)};
}

void Workers::for_each(std::int64_t count, std::int64_t lane_bytes, const Task& task) {
  const auto lanes = static_cast<int>(std::clamp<std::int64_t>(count, 1, lanes_for(lane_bytes)));
  Loop loop{task, count, lane_bytes, lanes, tasks_at_once * lanes};
  if (lanes > 1) {
    const std::scoped_lock lock(m_mutex);
    // A reader and a writer each get their lanes, or one's long tasks would start after the other's had
    // ended.
    m_helpers_wanted += lanes - 1;
    try {
      while (std::ssize(m_started) < std::min(m_helpers_wanted, 2 * m_threads))
        m_started.emplace_back(&Workers::serve, this);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // Under a limit on processes, the threads that there are do the work.
    }
    m_loops.push_back(&loop);
  }
  if (lanes > 1) m_has_loops.notify_all();
  work_on(loop, 0);
  std::unique_lock lock(m_mutex);
  std::erase(m_loops, &loop);
  m_helpers_wanted -= lanes - 1;
  loop.has_no_helpers.wait(lock, [&] { return loop.helpers == 0; });
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void Workers::for_each_piece(std::int64_t count, std::int64_t item_bytes,
                             const std::function<void(const IndexRange&)>& task) {
  // Waking a thread takes about as long as copying a tenth of this.
  constexpr std::int64_t piece_bytes = 1 << 19;
  const std::int64_t length = pieces_for(piece_bytes, item_bytes);
  if (count <= length) return task({0, count});
  for_each(pieces_for(count, length), 0, [&](std::int64_t piece, Lane& /*lane*/) {
    task({piece * length, std::min(length, count - piece * length)});
  });
}

void Workers::serve() {
  if (m_on_start) m_on_start();
  std::unique_lock lock(m_mutex);
  for (;;) {
    m_has_loops.wait(lock, [&] { return m_is_ending || !m_loops.empty(); });
    if (m_is_ending) return;
    Loop& loop = *m_loops.front();
    m_loops.pop_front();
    const int lane = loop.lanes_taken++;
    // The loops take turns, so that reading does not hold up writing.
    if (loop.lanes_taken < loop.lanes) m_loops.push_back(&loop);
    ++loop.helpers;
    lock.unlock();
    work_on(loop, lane);
    lock.lock();
    if (--loop.helpers == 0) loop.has_no_helpers.notify_one();
  }
}

void Workers::work_on(Loop& loop, int lane) {
  const int outside = std::exchange(tasks_at_once, loop.tasks_at_once);
  Lane own(*this, lane, loop.lane_bytes);
  for (std::int64_t index = loop.next++; index < loop.count; index = loop.next++) {
    try {
      loop.task(index, own);
    } catch (...) {
      loop.next = loop.count;
      const std::scoped_lock lock(m_mutex);
      if (index < loop.failed_task)
        std::tie(loop.failure, loop.failed_task) = std::pair(std::current_exception(), index);
    }
  }
  tasks_at_once = outside;
}

Workers::Scratch Workers::take_scratch(std::int64_t lane_bytes) {
  const std::scoped_lock lock(m_mutex);
  if (const auto kept = std::ranges::find(m_scratch, lane_bytes, &Scratch::lane_bytes);
      kept != m_scratch.end()) {
    Scratch taken = std::move(*kept);
    m_scratch.erase(kept);
    return taken;
  }
  // What other loops have left idle makes way, once there is more than a reader and a writer may have.
  for (m_scratch_bytes += lane_bytes; !m_scratch.empty() && m_scratch_bytes > m_allowance / 3 * 2;
       m_scratch.pop_front())
    m_scratch_bytes -= m_scratch.front().lane_bytes;
  return {lane_bytes, {}};
}

Lane::~Lane() {
  if (!m_scratch) return;
  const std::scoped_lock lock(m_workers.m_mutex);
  m_workers.m_scratch.push_back(std::move(*m_scratch));
}

std::span<std::byte> Lane::scratch(int buffer, std::int64_t size, const std::filesystem::path& file) {
  if (!m_scratch) m_scratch = m_workers.take_scratch(m_bytes);
  Buffer& held = m_scratch->buffers.at(buffer);
  if (std::ssize(held.all()) < size) held = Buffer(file, size);
  return held.first(size);
}

}  // namespace kopix
