#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "common/buffer.hpp"
#include "common/index_range.hpp"
#include "common/timings.hpp"

namespace kopix {

class Lane;

/// The threads that read, unpack, pack and write files, and the memory that they may take for it.
///
/// Several threads may hand it loops at once, and a task may start a loop of its own. The caller always works
/// on its own loop, so no loop waits for a free thread.
class Workers {
 public:
  using Task = std::function<void(std::int64_t index, Lane& lane)>;

  /// A loop has up to `threads`, with its caller. Each of the others starts when it is first needed, and
  /// calls `on_start`.
  explicit Workers(int threads = 1, std::function<void()> on_start = {});
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] int threads() const { return m_threads; }
  [[nodiscard]] Timings& timings() { return m_timings; }

  /// Sets the memory beyond what a job has counted. A job counts one lane of each reader and writer.
  void allow(std::int64_t bytes) { m_allowance = bytes; }
  /// What one user may take of that. There are three at most: the lanes of a reader, the frames that it holds
  /// back, and a writer. Within a task, it is that task's part.
  [[nodiscard]] std::int64_t spare_bytes() const;
  /// How many tasks of a loop may run at once, if each takes this much memory.
  [[nodiscard]] int lanes_for(std::int64_t lane_bytes) const;

  /// Runs the tasks 0 to `count` - 1, and waits for them. After one has thrown, no more start, and the caller
  /// gets the exception of the lowest number, as from a plain loop.
  void for_each(std::int64_t count, std::int64_t lane_bytes, const Task& task);
  /// The same for pieces of a run of items, when moving them takes no memory and about as long as a copy.
  void for_each_piece(std::int64_t count, std::int64_t item_bytes,
                      const std::function<void(const IndexRange&)>& task);

  /// For the time that the current thread spends in a codec.
  [[nodiscard]] Timer time_unpacking();

 private:
  friend class Lane;
  struct Loop;
  /// It serves only loops with the same bytes for a lane, so that many small lanes never come to hold large
  /// buffers.
  struct Scratch {
    std::int64_t lane_bytes = 0;
    std::array<Buffer, 3> buffers;
  };

  Scratch take_scratch(std::int64_t lane_bytes);

  void serve();
  void work_on(Loop& loop, int lane);

  int m_threads;
  std::function<void()> m_on_start;
  std::atomic<std::int64_t> m_allowance = 0;
  Timings m_timings;

  /// Guards all that follows, and the lanes and the failure of each loop.
  std::mutex m_mutex;
  std::condition_variable m_has_loops;
  /// Those with free lanes.
  std::deque<Loop*> m_loops;
  /// Kept between loops, since fresh memory costs a page fault for every 4 KiB.
  std::deque<Scratch> m_scratch;
  /// Of those, and of the ones in use.
  std::int64_t m_scratch_bytes = 0;
  int m_helpers_wanted = 0;
  bool m_is_ending = false;
  std::vector<std::thread> m_started;
};

/// One thread's place in a loop. Its tasks run one after another.
class Lane {
 public:
  Lane(Workers& workers, int number, std::int64_t bytes)
      : m_workers(workers), m_number(number), m_bytes(bytes) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  /// Below the loop's lanes_for(), and no other lane's at the same time. The caller's is 0.
  [[nodiscard]] int number() const { return m_number; }
  /// Buffer 0, 1 or 2, with anything in it. `file` is for the message if memory runs out.
  [[nodiscard]] std::span<std::byte> scratch(int buffer, std::int64_t size,
                                             const std::filesystem::path& file);

 private:
  Workers& m_workers;
  int m_number;
  std::int64_t m_bytes;
  std::optional<Workers::Scratch> m_scratch;
};

}  // namespace kopix
