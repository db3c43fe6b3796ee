#include "io/file/file_stamp.hpp"

#include <sys/stat.h>

#include <utility>

#include "common/failure.hpp"

namespace kopix::io {

FileStamp::FileStamp(std::filesystem::path path) : m_path(std::move(path)) {
  if (struct stat found{}; stat(m_path.c_str(), &found) == 0) {
    m_state = {found.st_dev, found.st_ino, found.st_size, found.st_mtim.tv_sec, found.st_mtim.tv_nsec};
  }
}

bool FileStamp::is_same_file(const FileStamp& other) const {
  return m_state && other.m_state && m_state->device == other.m_state->device &&
         m_state->inode == other.m_state->inode;
}

void FileStamp::require_unchanged() const {
  if (FileStamp(m_path).m_state != m_state) {
    fail(m_path,
         "it changed during the run, so its pixels cannot be trusted; run again once nothing writes to it");
  }
}

void FileStamps::add(const std::filesystem::path& path) {
  if (const auto& state = m_all.emplace_back(path).m_state) m_identities.emplace(state->device, state->inode);
}

bool FileStamps::contains(const std::filesystem::path& path) const {
  const auto state = FileStamp(path).m_state;
  return state && m_identities.contains({state->device, state->inode});
}

void FileStamps::require_unchanged() const {
  for (const FileStamp& stamp : m_all) stamp.require_unchanged();
}

}  // namespace kopix::io
