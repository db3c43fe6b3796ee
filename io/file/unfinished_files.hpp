#pragma once

#include <atomic>

namespace kopix::io {

/// The hidden files that outputs are being written to, so that a program can remove them when a signal ends
/// it. A signal handler may neither lock nor meet freed memory, so the list only grows, and its entries are
/// reused. It is meant to last as long as the process.
class UnfinishedFiles {
 public:
  /// The name stays listed until the result is set to null.
  [[nodiscard]] std::atomic<const char*>& add(const char* name);
  /// It is safe in a signal handler.
  void remove_all() const;

 private:
  struct Entry {
    std::atomic<const char*> name;
    Entry* next;
  };

  std::atomic<Entry*> m_first = nullptr;
};

}  // namespace kopix::io
