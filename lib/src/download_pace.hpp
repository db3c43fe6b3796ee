#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

namespace kopix::detail {

/// An upload's requests for data share the way to the host with a download, and wait behind its bursts. A
/// download that is spread over the whole upload lets them through, so this learns how long an upload takes.
class DownloadPace {
 public:
  void upload_starts() { m_start = Clock::now(); }

  /// It may have ended earlier, so only the least time counts.
  void upload_has_ended() {
    if (const auto start = std::exchange(m_start, std::nullopt))
      m_least = std::min(m_least, Clock::now() - *start);
  }

  /// The time for a download that starts now; nothing if no upload is under way.
  [[nodiscard]] std::optional<std::chrono::nanoseconds> time_left() const {
    if (!m_start || m_least == Clock::duration::max()) return std::nullopt;
    // Even a paced download slows the upload by this share.
    constexpr int one_part_in = 20;
    return *m_start + m_least + m_least / one_part_in - Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<Clock::time_point> m_start;
  Clock::duration m_least = Clock::duration::max();
};

}  // namespace kopix::detail
