#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "common/contents.hpp"
#include "common/failure.hpp"

namespace kopix::job {

/// How a stack is cut up for a stream.
struct Blocks {
  std::int64_t frames = 1;
  bool overlap = false;
};

/// A cap is too low.
struct TooLittleMemory : Failure {
  TooLittleMemory(const std::string& message, std::int64_t bytes) : Failure(message), least(bytes) {}

  std::int64_t least;
};

/// The working memory of one process, on the host and the GPU together.
class Budget {
 public:
  /// Without a cap, half of this process's part of the memory that is free.
  Budget(std::optional<std::int64_t> cap, int processes);

  /// No more than half of its part of what the GPU has free, either.
  [[nodiscard]] Budget within(std::optional<std::int64_t> free_on_gpu) const;
  /// What is left beside that many bytes on the host.
  [[nodiscard]] Budget without(std::int64_t host_bytes) const;
  /// How much of the host's memory could be set aside so, for a job that needs `least`.
  [[nodiscard]] std::int64_t spare_on_host(std::int64_t least) const {
    return std::max<std::int64_t>(m_host_bytes - m_host_bytes / 8 - least, 0);
  }
  /// What a job plans with. It leaves a quarter for the threads that unpack and pack.
  [[nodiscard]] std::int64_t bytes() const { return m_bytes - m_bytes / 4; }
  [[nodiscard]] std::int64_t rest_after(std::int64_t taken) const {
    return std::max<std::int64_t>(m_bytes - taken, 0);
  }

  /// The most that the smallest possible step of a job may take.
  [[nodiscard]] std::int64_t stretched() const;
  /// Throws if there is a cap and `least` bytes, for `what`, are far beyond it.
  void require(const Path& input, std::int64_t least, std::string_view what) const;

  /// The best blocks for `frames` frames that move `moved_bytes` each, if blocks need `bytes_for` in all.
  /// Where there is room, they have at least `busy_frames`.
  [[nodiscard]] Blocks blocks(const Path& input, std::int64_t frames, std::int64_t moved_bytes,
                              std::int64_t busy_frames,
                              const std::function<std::int64_t(const Blocks&)>& bytes_for) const;

 private:
  bool m_is_cap;
  int m_processes;
  std::int64_t m_bytes;
  /// It is more than m_bytes where the GPU is the limit.
  std::int64_t m_host_bytes = m_bytes;
};

/// Large enough to hide the cost of a round, and small enough that the stages soon overlap.
inline constexpr std::int64_t best_block_bytes = std::int64_t{16} << 20;

/// The greatest count from 1 to `most` that fits, or 1.
std::int64_t most_that_fit(std::int64_t most, const std::function<bool(std::int64_t)>& fits);

}  // namespace kopix::job
