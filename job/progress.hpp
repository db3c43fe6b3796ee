#pragma once

#include <chrono>
#include <cstdint>

#include "job/ranks/ranks.hpp"

namespace kopix::cli {

/// A bar on standard error, if that is a terminal and the work takes a while. It leaves nothing behind.
/// Each step is also a chance to hear that another rank has failed.
class Progress {
 public:
  Progress(const Ranks& ranks, std::int64_t total_bytes);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::int64_t bytes);

 private:
  using Clock = std::chrono::steady_clock;

  const Ranks& m_ranks;
  std::int64_t m_total;
  std::int64_t m_done = 0;
  Clock::time_point m_start = Clock::now();
  Clock::time_point m_last_drawn = m_start;
};

}  // namespace kopix::cli
