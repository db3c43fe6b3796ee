#include "io/file/output_batch.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "common/failure.hpp"

namespace kopix::io {

OutputBatch::~OutputBatch() {
  for (const Entry& entry : m_entries) {
    if (!entry.is_in_place) unlink(entry.hidden.c_str());
    if (entry.listing != nullptr) *entry.listing = nullptr;
  }
}

void OutputBatch::add(const std::filesystem::path& hidden, const std::filesystem::path& target) {
  Entry& entry = m_entries.emplace_back(Entry{hidden, target});
  if (m_list != nullptr) entry.listing = &m_list->add(entry.hidden.c_str());
}

void OutputBatch::commit() {
  for (Entry& entry : m_entries) {
    entry.replaces = std::rename(entry.target.c_str(), entry.older().c_str()) == 0;
    entry.is_in_place =
        (entry.replaces || errno == ENOENT) && std::rename(entry.hidden.c_str(), entry.target.c_str()) == 0;
    if (entry.is_in_place) continue;
    const std::string reason = std::strerror(errno);
    undo();
    fail(entry.target, "cannot write it: ", reason);
  }
  for (const Entry& entry : m_entries) {
    if (entry.replaces) unlink(entry.older().c_str());
  }
}

void OutputBatch::undo() const {
  for (const Entry& entry : m_entries) {
    if (entry.is_in_place) unlink(entry.target.c_str());
    if (entry.replaces) (void)std::rename(entry.older().c_str(), entry.target.c_str());
  }
}

}  // namespace kopix::io
