#include "cli/console/progress_bar.hpp"

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <memory>
#include <string>

#include "common/failure.hpp"

namespace kopix::cli {
namespace {

constexpr const char* clear_line = "\r\x1b[K";

class Bar {
 public:
  explicit Bar(std::int64_t total_bytes) : m_total(total_bytes) {}
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;
  ~Bar() {
    if (m_last_drawn != m_start) std::cerr << clear_line;
  }

  void draw(std::int64_t done) {
    constexpr std::chrono::milliseconds interval(200);
    constexpr int width = 30;
    const Clock::time_point now = Clock::now();
    if (now - m_last_drawn < interval) return;
    m_last_drawn = now;
    const double share = static_cast<double>(done) / static_cast<double>(m_total);
    const double seconds = std::chrono::duration<double>(now - m_start).count();
    const auto filled = static_cast<std::size_t>(share * width);
    const auto left = std::llround(seconds / share - seconds);
    std::cerr << text(clear_line, '[', std::string(filled, '#'), std::string(width - filled, '.'), "] ",
                      static_cast<int>(100 * share), "%  ",
                      std::llround(1e-6 * static_cast<double>(done) / seconds), " MB/s  ", left / 60, ':',
                      std::setw(2), std::setfill('0'), left % 60, " left");
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::int64_t m_total;
  Clock::time_point m_start = Clock::now();
  Clock::time_point m_last_drawn = m_start;
};

}  // namespace

job::Watcher progress_bar(std::int64_t total_bytes) {
  if (isatty(STDERR_FILENO) == 0) return nullptr;
  return [bar = std::make_shared<Bar>(total_bytes)](std::int64_t done) { bar->draw(done); };
}

}  // namespace kopix::cli
