#include "io/file/unfinished_files.hpp"

#include <unistd.h>

namespace kopix::io {

std::atomic<const char*>& UnfinishedFiles::add(const char* name) {
  // A batch keeps its entries, and looking through all of them for each file would take quadratic time.
  int tries = 16;
  for (Entry* entry = m_first; entry != nullptr && tries-- > 0; entry = entry->next) {
    const char* unused = nullptr;
    if (entry->name.compare_exchange_strong(unused, name)) return entry->name;
  }
  auto* const entry = new Entry{name, m_first};
  while (!m_first.compare_exchange_weak(entry->next, entry)) {
  }
  return entry->name;
}

void UnfinishedFiles::remove_all() const {
  for (const Entry* entry = m_first; entry != nullptr; entry = entry->next) {
    if (const char* name = entry->name) unlink(name);
  }
}

}  // namespace kopix::io
