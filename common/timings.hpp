#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace kopix {

/// Unpacking is a part of reading.
enum class Activity : std::uint8_t { reading, unpacking, transferring, computing, writing };

/// The seconds that a job has spent on each activity. Any thread may add to them.
class Timings {
 public:
  void add(Activity activity, double seconds) { m_seconds.at(static_cast<std::size_t>(activity)) += seconds; }
  [[nodiscard]] double of(Activity activity) const {
    return m_seconds.at(static_cast<std::size_t>(activity));
  }

 private:
  std::array<std::atomic<double>, 5> m_seconds{};
};

/// Adds its lifetime to an activity, divided among the threads that do the same meanwhile.
class Timer {
 public:
  Timer(Timings& timings, Activity activity, int threads = 1)
      : m_timings(timings), m_activity(activity), m_threads(threads) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() {
    m_timings.add(m_activity, std::chrono::duration<double>(Clock::now() - m_start).count() / m_threads);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Timings& m_timings;
  Activity m_activity;
  int m_threads;
  Clock::time_point m_start = Clock::now();
};

}  // namespace kopix
