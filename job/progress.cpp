#include "job/progress.hpp"

#include <unistd.h>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <string>

#include "io/failure.hpp"

namespace kopix::cli {
namespace {

constexpr const char* clear_line = "\r\x1b[K";

}  // namespace

Progress::Progress(const Ranks& ranks, std::int64_t total_bytes) : m_ranks(ranks), m_total(total_bytes) {}

Progress::~Progress() {
  if (m_last_drawn != m_start) std::cerr << clear_line;
}

void Progress::advance(std::int64_t bytes) {
  constexpr std::chrono::milliseconds interval(200);
  constexpr int width = 30;
  m_ranks.listen();
  m_done += bytes;
  const Clock::time_point now = Clock::now();
  if (now - m_last_drawn < interval || !m_ranks.is_first() || isatty(STDERR_FILENO) == 0) return;
  m_last_drawn = now;
  const double share = static_cast<double>(m_done) / static_cast<double>(m_total);
  const double seconds = std::chrono::duration<double>(now - m_start).count();
  const auto filled = static_cast<std::size_t>(share * width);
  const auto left = std::llround(seconds / share - seconds);
  std::cerr << text(clear_line, '[', std::string(filled, '#'), std::string(width - filled, '.'), "] ",
                    static_cast<int>(100 * share), "%  ",
                    std::llround(1e-6 * static_cast<double>(m_done) / seconds), " MB/s  ", left / 60, ':',
                    std::setw(2), std::setfill('0'), left % 60, " left");
}

}  // namespace kopix::cli
