#pragma once

#include <cstdint>

#include "job/resources.hpp"

namespace kopix::job {

/// Marks the end of each block in a pass over the input. There a rank hears whether another has failed, with
/// or without a watcher.
class Progress {
 public:
  Progress(const Resources& resources, std::int64_t total_bytes)
      : m_ranks(resources.ranks),
        m_watcher(resources.watch != nullptr ? resources.watch(total_bytes) : nullptr) {}

  void advance(std::int64_t bytes) {
    m_ranks.listen();
    m_done += bytes;
    if (m_watcher) m_watcher(m_done);
  }

 private:
  const Ranks& m_ranks;
  Watcher m_watcher;
  std::int64_t m_done = 0;
};

}  // namespace kopix::job
