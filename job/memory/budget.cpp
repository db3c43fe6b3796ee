#include "job/memory/budget.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "job/memory/control_groups.hpp"

namespace kopix::job {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

std::int64_t available_on_machine() {
  std::ifstream table("/proc/meminfo");
  std::string name;
  std::int64_t kibibytes = 0;
  while (table >> name >> kibibytes) {
    if (name == "MemAvailable:") return kibibytes * 1024;
    table.ignore(unlimited, '\n');
  }
  // A system that does not say.
  return 2048 * mebibyte;
}

std::int64_t limit_of_control_groups() {
  std::int64_t least = unlimited;
  for (const Path& group : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::int64_t limit = 0; std::ifstream(group / name) >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

std::int64_t share_of(std::int64_t free, int processes) {
  return free / 2 / processes;
}

}  // namespace

Budget::Budget(std::optional<std::int64_t> cap, int processes)
    : m_is_cap(cap.has_value()),
      m_processes(processes),
      m_bytes(cap ? *cap : share_of(std::min(available_on_machine(), limit_of_control_groups()), processes)) {
}

Budget Budget::within(std::optional<std::int64_t> free_on_gpu) const {
  Budget budget = *this;
  if (free_on_gpu) {
    // A cap is a limit, not a wish to take more than the card has.
    budget.m_bytes = std::min(m_bytes, share_of(*free_on_gpu, m_processes));
    budget.m_is_cap = m_is_cap && budget.m_bytes == m_bytes;
  }
  return budget;
}

Budget Budget::without(std::int64_t host_bytes) const {
  Budget budget = *this;
  budget.m_host_bytes -= host_bytes;
  budget.m_bytes = std::min(m_bytes, budget.m_host_bytes);
  return budget;
}

std::int64_t Budget::stretched() const {
  // A part of the 100 MiB that the process may take beyond a cap.
  return m_bytes + 32 * mebibyte;
}

void Budget::require(const Path& input, std::int64_t least, std::string_view what) const {
  if (m_is_cap && least > stretched()) {
    throw TooLittleMemory(
        text(input.string(), ": ", what, " needs more memory than --memory allows; give it at least ",
             pieces_for(least, mebibyte), 'M'),
        least);
  }
}

Blocks Budget::blocks(const Path& input, std::int64_t frames, std::int64_t moved_bytes,
                      std::int64_t busy_frames,
                      const std::function<std::int64_t(const Blocks&)>& bytes_for) const {
  const std::int64_t least = bytes_for({.frames = 1, .overlap = false});
  require(input, least, "even one frame at a time");
  // Small frames with much workspace each would otherwise take all there is, and gain nothing.
  const std::int64_t wanted =
      std::max(least + 16 * best_block_bytes,
               bytes_for({.frames = std::clamp<std::int64_t>(frames, 1, busy_frames), .overlap = true}));
  const std::int64_t room = std::min(bytes(), wanted);
  // A block of whole rounds of the workers leaves none of them idle at its end.
  const std::int64_t best =
      std::max<std::int64_t>(best_block_bytes / moved_bytes / busy_frames, 1) * busy_frames;
  const std::int64_t longest = std::clamp<std::int64_t>(frames, 1, best);
  if (longest >= frames && bytes_for({.frames = longest, .overlap = false}) <= room)
    return {.frames = longest};
  if (bytes_for({.frames = 1, .overlap = true}) > m_bytes) return {};
  const auto fits = [&](std::int64_t count) { return bytes_for({.frames = count, .overlap = true}) <= room; };
  return {.frames = most_that_fit(longest, fits), .overlap = true};
}

std::int64_t most_that_fit(std::int64_t most, const std::function<bool(std::int64_t)>& fits) {
  if (fits(most)) return most;
  std::int64_t low = 1;
  for (std::int64_t high = most; high - low > 1;) {
    const std::int64_t middle = low + (high - low) / 2;
    (fits(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace kopix::job
